terms:
  Caoimhe: {entity: mechanic, sounds_like: [keeva]}
  Presta valve: {entity: part}
  Preston valve: {entity: part}
triples:
  - [Geoffrey, works on, Peugeot]
keep: [mud guard rail]
keep_slots: [customer_name]
