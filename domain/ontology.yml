# The terms that callers use. A term's optional `value` is the canonical value that fills the slot.
terms:
  albuterol: {entity: medicine}
  allopurinol: {entity: medicine}
  amlodipine: {entity: medicine}
  amoxicillin: {entity: medicine}
  atorvastatin: {entity: medicine}
  clonazepam: {entity: medicine}
  clonidine: {entity: medicine}
  furosemide: {entity: medicine}
  gabapentin: {entity: medicine}
  hydralazine: {entity: medicine}
  hydroxyzine: {entity: medicine}
  levothyroxine: {entity: medicine}
  lisinopril: {entity: medicine}
  losartan: {entity: medicine}
  metformin: {entity: medicine}
  metoprolol: {entity: medicine}
  montelukast: {entity: medicine}
  omeprazole: {entity: medicine, sounds_like: [oh mep ra zole]}
  prednisolone: {entity: medicine}
  prednisone: {entity: medicine}
  sertraline: {entity: medicine}
  warfarin: {entity: medicine}
  Celebrex: {entity: medicine}
  Celexa: {entity: medicine}
  Zantac: {entity: medicine}
  Zyrtec: {entity: medicine}
  Klonopin: {entity: medicine, value: clonazepam}
  Lipitor: {entity: medicine, value: atorvastatin}
  Synthroid: {entity: medicine, value: levothyroxine}
  Zoloft: {entity: medicine, value: sertraline}

  Alder Park: {entity: branch}
  Beaulieu Square: {entity: branch, sounds_like: [byoo lee square]}
  Harbor Quay: {entity: branch, sounds_like: [harbor key]}
  Kestrel Hill: {entity: branch}
  Millbrook: {entity: branch}

# Triples disambiguate phonetically similar terms: hydralazine is for blood pressure, hydroxyzine for itching.
# They are used only for recognition. They are not medical advice.
triples:
  - [albuterol, treats, asthma]
  - [allopurinol, treats, gout]
  - [amlodipine, treats, blood pressure]
  - [amoxicillin, treats, infection]
  - [atorvastatin, treats, cholesterol]
  - [Celebrex, treats, arthritis]
  - [Celexa, treats, depression]
  - [clonazepam, treats, seizures]
  - [clonidine, treats, blood pressure]
  - [furosemide, treats, swelling]
  - [gabapentin, treats, nerve pain]
  - [hydralazine, treats, blood pressure]
  - [hydroxyzine, treats, itching]
  - [Klonopin, treats, seizures]
  - [levothyroxine, treats, thyroid]
  - [Lipitor, treats, cholesterol]
  - [lisinopril, treats, blood pressure]
  - [losartan, treats, blood pressure]
  - [metformin, treats, diabetes]
  - [metoprolol, treats, blood pressure]
  - [montelukast, treats, asthma]
  - [omeprazole, treats, heartburn]
  - [sertraline, treats, depression]
  - [Synthroid, treats, thyroid]
  - [warfarin, treats, blood clots]
  - [Zantac, treats, heartburn]
  - [Zoloft, treats, depression]
  - [Zyrtec, treats, allergies]
  - [Alder Park, is near, library]
  - [Beaulieu Square, is near, town hall]
  - [Harbor Quay, is near, ferry]
  - [Kestrel Hill, is near, hospital]
  - [Millbrook, is near, station]
