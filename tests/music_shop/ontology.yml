terms:
  Bösendorfer: {entity: maker, sounds_like: [burzen dorfer]}
  D'Addario: {entity: maker}
  B&S: {entity: maker}
  Korg M1: {entity: instrument}
  Play!: {entity: course}
triples:
  - [Steinway, makes, piano]
  - [Selmer, makes, saxophone]
keep: [viola da gamba]
