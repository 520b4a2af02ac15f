# A synthetic bot for a bicycle workshop.
version: "3.1"
nlu:
  - intent: order
    examples: |
      - i need a new [derailleur](part)
      - order a [chainring](part) for my [Brompton](bike)
      - can you order two [brake pads](part)
      - order four [spokes](part) please
      - i need six [inner tubes](part) for the [Cannondale](bike)
      - do you have a [bottom bracket](part) in stock
      - do you have a [saddle](part) for a [Bianchi](bike)
      - put a [mudguard](part) on my order
      - add a [front brake](part) to my order
      - get me a [pannier rack](part)
      - how much is a [cassette](part)
      - how much is the [rear brake](part)
  - intent: book
    examples: |
      - book a service for my [Brompton](bike)
      - book a service with [Siddharth](mechanic)
      - book my [Bianchi](bike) in with [Caoimhe](mechanic)
      - can i book a service for tomorrow
      - book a repair for nine in the morning
      - book a slot for ten in the morning
      - i want an appointment with [Dan](mechanic)
      - is [Thaddeus](mechanic) working today
      - ask [Maria](mechanic) to ring me
      - let me speak to [Caoimhe](mechanic)
      - let me speak to [Siddharth](mechanic)
  - intent: fix
    examples: |
      - the [derailleur](part) is broken
      - my [saddle](part) is loose
      - please tighten the [front brake](part)
      - please tighten the [saddle](part)
      - please replace the [cassette](part)
      - replace the [brake pads](part) on my [Cannondale](bike)
      - check the [rear brake](part)
      - check the [bottom bracket](part) for me
      - take the [mudguard](part) off
      - put the [pannier rack](part) on
      - lock my bike in the yard
      - unlock my bike for me
  - intent: status
    examples: |
      - is my [Brompton](bike) ready
      - when will my bike be ready
      - which parts are in stock
      - which days are you open
      - what time do you close
      - leave a note that i will be late
  - intent: inform
    examples: |
      - [Thaddeus](mechanic)
      - [Dan](mechanic) please
      - the [chainring](part)
      - a [Bianchi](bike)
      - yes
      - no
      - no thanks
  - lookup: mechanic
    examples: |
      - Geoffrey
      - Jeffrey
  - lookup: bike
    examples: |
      - Always
      - BMX
      - Peugeot
  - synonym: derailleur
    examples: |
      - gear changer
