version: "3.1"
nlu:
  - intent: order
    examples: |
      - I'd like a [hydrangea](plant)
      - I'd like a [rhododendron](plant) please
      - can I order a [wisteria](plant)
      - can I order a [geranium](plant) for Friday
      - send me a [magnolia](plant)
      - send me a large [eucalyptus](plant)
      - I want to buy a [camellia](plant)
      - I want to buy a small [hydrangea](plant)
      - add a [rhododendron](plant) to my order
      - add a [delphinium](plant) to my basket
      - one [wisteria](plant) please
      - I'll take the [magnolia](plant)
      - I'll take a [clematis](plant) as well
      - please deliver a [geranium](plant)
      - put it on my order
  - intent: ask_care
    examples: |
      - how often do I water a [hydrangea](plant)
      - how do I prune a [wisteria](plant)
      - does a [camellia](plant) like shade
      - when does a [magnolia](plant) flower
      - why is my [geranium](plant) turning yellow
      - can a [eucalyptus](plant) survive frost
      - what soil does a [rhododendron](plant) need
      - how tall does a [delphinium](plant) grow
      - when should I feed my [clematis](plant)
      - is the [lantana](plant) safe for cats
  - intent: cancel
    examples: |
      - cancel my order
      - cancel that please
      - I have changed my mind
      - I don't want it any more
      - put off my order
  - lookup: plant
    examples: |
      - aster
      - hosta
      - salvia
      - scilla
      - silla
