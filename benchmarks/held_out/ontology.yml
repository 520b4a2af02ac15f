# A synthetic bot for a veterinary surgery. The people are invented, and the triples are not medical advice.
terms:
  Fiona Gallagher: {entity: vet}
  Marcus Webb: {entity: vet}
  Priya Raman: {entity: vet}
  Tomasz Kowalczyk: {entity: vet}
  Helen Prescott: {entity: vet}
  Niamh Donnelly: {entity: vet, sounds_like: [neev donnelly]}
  Daniel Okafor: {entity: vet}
  Laura Jennings: {entity: vet}
  Martin Hale: {entity: vet}
  Yusuf Demir: {entity: vet}
  Carol Whitman: {entity: vet}
  Joanna Reyes: {entity: vet}

  Bravecto: {entity: product}
  NexGard: {entity: product}
  Apoquel: {entity: product}
  Cytopoint: {entity: product}
  Rimadyl: {entity: product}
  Galliprant: {entity: product}
  Vetmedin: {entity: product}
  Cerenia: {entity: product}
  Clavamox: {entity: product}
  Metacam: {entity: product}
  Heartgard: {entity: product}
  Simparica: {entity: product}
  Felimazole: {entity: product}
  Dasuquin: {entity: product}
  carprofen: {entity: product}
  fenbendazole: {entity: product}
  selamectin: {entity: product}
  enrofloxacin: {entity: product}
  praziquantel: {entity: product}
  trilostane: {entity: product}

  vaccination: {entity: service}
  checkup: {entity: service}
  dental cleaning: {entity: service}
  nail trim: {entity: service}
  microchipping: {entity: service}
  grooming: {entity: service}
  x-ray: {entity: service}
  blood test: {entity: service}
  shots: {entity: service, value: vaccination}

triples:
  - [Bravecto, treats, fleas]
  - [NexGard, treats, ticks]
  - [Apoquel, treats, itching]
  - [Cytopoint, treats, allergies]
  - [Rimadyl, treats, pain]
  - [Galliprant, treats, arthritis]
  - [Vetmedin, treats, heart failure]
  - [Cerenia, treats, vomiting]
  - [Clavamox, treats, infection]
  - [Metacam, treats, inflammation]
  - [Heartgard, treats, heartworm]
  - [Felimazole, treats, thyroid]
  - [fenbendazole, treats, worms]
  - [Marcus Webb, sees, horses]
  - [Priya Raman, sees, rabbits]
  - [Martin Hale, sees, reptiles]
