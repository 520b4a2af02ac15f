version: "3.1"
nlu:
  - intent: order
    examples: |
      - I'd like to order a [hydrangea](plant)
      - can I buy 3 pots of [lavender](plant)
      - add a [clematis](plant) to my order
      - I need 2 bags of [Rootmix No. 3](product)
      - do you sell [wisteria](plant)
      - put 12 [salvia](plant) plants in my basket
      - I want a bottle of [Bloom 24](product)
      - reserve a [mophead]{"entity": "plant", "value": "hydrangea"} for me
      - I'd like to order a [camellia](plant) for $19.99
      - can I buy a tray of [veronica](plant)
  - intent: ask_care
    examples: |
      - how often should I water my [hydrangea](plant)
      - when do I prune a [clematis](plant)
      - the leaves of my [camellia](plant) are turning yellow
      - does [lavender](plant) need full sun
      - can a [fuchsia](plant) survive 5 degrees of frost
      - what should I feed my [wisteria](plant)
      - how deep do I plant [scilla](plant)
      - why is my [hellebore](plant) not flowering
  - intent: deliver
    examples: |
      - can you deliver to [Loughborough](town)
      - send it to [Bicester](town) on the 21st
      - do you ship to [Towcester](town)
      - I need it delivered by 10:30
      - how much is delivery to [Bicester](town)
      - bring the order to my house on Friday
      - when will the van come
  - intent: ask_hours
    examples: |
      - when are you open
      - what time do you close on Sunday
      - are you open at 8am
      - what are your opening hours
      - is the nursery open on holidays
      - how late can I come in today
  - intent: affirm
    examples: |
      - yes
      - yes please
      - that's right
      - sure, go ahead
      - correct
  - intent: deny
    examples: |
      - no
      - no thanks
      - that's wrong
      - not today
      - I don't want that
  - lookup: plant
    examples: |
      - agapanthus
      - delphinium
      - rhododendron
