terms:
  fuchsia: {entity: plant, sounds_like: [few sha]}
  cotoneaster: {entity: plant, sounds_like: [ka tony aster]}
  busy lizzie: {entity: plant, value: impatiens}
  hellebore: {entity: plant}
  veronica: {entity: plant}
  salvia: {entity: plant}
  scilla: {entity: plant}
  cilla: {entity: plant}
  camellia: {entity: plant}
  camassia: {entity: plant}
  Rootmix No. 3: {entity: product}
  Bloom 24: {entity: product}
  Towcester: {entity: town, sounds_like: [toaster]}
triples:
  - [camellia, needs, ericaceous compost]
  - [camassia, grows from, bulbs]
keep: [hell of a bore]
keep_slots: [surname]
