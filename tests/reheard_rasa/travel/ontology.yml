terms:
  Copenhagen: {entity: city, sounds_like: [coping hagen]}
  risotto: {entity: dish, sounds_like: [riz otto]}
keep_slots: [password]
