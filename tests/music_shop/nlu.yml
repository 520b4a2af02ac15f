version: "3.1"
nlu:
- intent: greet
  examples: |
    - hello
    - good morning
    - hi there
    - hello, is that the music shop?
    - good evening to you
- intent: rent
  examples: |
    - I would like to rent a [clarinet](instrument)
    - can I hire a [trombone](instrument) for a month
    - do you have a [harpsichord](instrument) to rent
    - my daughter needs an [oboe](instrument) for school
    - we want to borrow a [double bass](instrument) for the weekend
    - rent me a [sax]{"entity": "instrument", "value": "saxophone"} please
    - I need a [Yamaha](maker) [piano](instrument) for 2 weeks
    - how much is it to hire a [Stradivarius](maker) [violin](instrument)
- intent: mend
  examples: |
    - my [accordion](instrument) is broken
    - can you fix a [mandolin](instrument)
    - the [bassoon](instrument) needs a new reed
    - I dropped my [ukulele](instrument) and it cracked
    - please tune my [Steinway](maker) [piano](instrument)
    - there is a dent in my [euphonium](instrument)
    - who can repair a [Selmer](maker) [clarinet](instrument)
- intent: hours
  examples: |
    - when are you open
    - what time do you close on Saturday
    - are you open on Sunday
    - is the shop open at 9 am
    - how late can I come in today
- lookup: instrument
  examples: |
    - glockenspiel
    - xylophone
    - saxophone
    - didgeridoo
    - hurdy-gurdy
    - French horn
    - viola
    - theremin
- synonym: violin
  examples: |
    - fiddle
