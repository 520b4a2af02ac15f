# A synthetic bot for a veterinary surgery.
version: "3.1"
nlu:
  - intent: book_appointment
    examples: |
      - I'd like to book a [checkup](service)
      - can I make an appointment with [Fiona Gallagher](vet)
      - my dog needs a [vaccination](service)
      - book me in with [Marcus Webb](vet) please
      - is [Priya Raman](vet) free on Tuesday
      - I need to schedule a [dental cleaning](service) for my cat
      - can I bring her in for a [nail trim](service)
      - I want to see [Laura Jennings](vet) next week
      - do you have anything tomorrow morning
      - the puppy is due for his [shots]{"entity": "service", "value": "vaccination"}
      - could we get a [blood test](service) with [Daniel Okafor](vet)
      - I need an appointment
  - intent: order_product
    examples: |
      - I need more [Bravecto](product)
      - can I order some [Apoquel](product) for my dog
      - we have run out of [Vetmedin](product)
      - I'd like a refill of [carprofen](product)
      - do you have [NexGard](product) in stock
      - please put aside a box of [Heartgard](product)
      - my cat needs her [Felimazole](product)
      - can I pick up the [Clavamox](product) today
      - another bottle of [Metacam](product) please
      - I want to reorder his medication
  - intent: leave_message
    examples: |
      - can I leave a message for [Helen Prescott](vet)
      - please ask [Martin Hale](vet) to call me back
      - I'd like to speak to [Carol Whitman](vet)
      - put me through to [Yusuf Demir](vet)
      - tell [Joanna Reyes](vet) that he is eating again
      - could the vet give me a call
  - intent: cancel_appointment
    examples: |
      - I need to cancel my appointment
      - we can't make it on Friday
      - please cancel the [grooming](service)
      - take us off the schedule for tomorrow
      - call off the visit with [Marcus Webb](vet)
  - intent: ask_hours
    examples: |
      - what time do you open
      - are you open on Sundays
      - when do you close today
      - what are your hours over the holidays
      - is anyone there at night
  - intent: ask_price
    examples: |
      - how much is [microchipping](service)
      - what does an [x-ray](service) cost
      - what's the price of [Cytopoint](product)
      - how much do you charge for a visit
      - do you take pet insurance
  - intent: report_emergency
    examples: |
      - my dog ate chocolate
      - the cat was hit by a car
      - he can't breathe properly
      - she is bleeding and it won't stop
      - this is an emergency
  - intent: inform
    examples: |
      - [Galliprant](product)
      - it's [Rimadyl](product)
      - the [Cerenia](product) please
      - [Tomasz Kowalczyk](vet)
      - with [Niamh Donnelly](vet)
      - a [checkup](service)
      - just [grooming](service)
      - it's called [Simparica](product)
  - intent: affirm
    examples: |
      - yes
      - yes please
      - that's right
      - correct
      - okay
      - sure
  - intent: deny
    examples: |
      - no
      - no thanks
      - that's wrong
      - nope
      - I don't want that
  - intent: greet
    examples: |
      - hello
      - hi there
      - good morning
      - good afternoon
  - intent: goodbye
    examples: |
      - goodbye
      - thanks, bye
      - that's all for today
      - see you then
