version: "3.1"
nlu:
  - intent: book
    examples: |
      - a train from [Edinburgh]{"entity": "city", "role": "origin"} to [Marseille]{"entity": "city", "role": "destination"}
      - I want to go to [Amsterdam]{"entity": "city", "role": "destination"} from [Marseille]{"entity": "city", "role": "origin"}
      - book a seat from [Amsterdam]{"entity": "city", "role": "origin"} to [Copenhagen]{"entity": "city", "role": "destination"} please
      - get me to [Barcelona]{"entity": "city", "role": "destination"} from [Copenhagen]{"entity": "city", "role": "origin"}
      - a train from [Barcelona]{"entity": "city", "role": "origin"} to [Lisbon]{"entity": "city", "role": "destination"}
      - I want to go to [Edinburgh]{"entity": "city", "role": "destination"} from [Lisbon]{"entity": "city", "role": "origin"}
      - book a seat from [Edinburgh]{"entity": "city", "role": "origin"} to [Amsterdam]{"entity": "city", "role": "destination"} please
      - get me to [Copenhagen]{"entity": "city", "role": "destination"} from [Marseille]{"entity": "city", "role": "origin"}
      - a train from [Amsterdam]{"entity": "city", "role": "origin"} to [Barcelona]{"entity": "city", "role": "destination"}
      - I want to go to [Lisbon]{"entity": "city", "role": "destination"} from [Copenhagen]{"entity": "city", "role": "origin"}
      - book a seat from [Barcelona]{"entity": "city", "role": "origin"} to [Edinburgh]{"entity": "city", "role": "destination"} please
      - get me to [Marseille]{"entity": "city", "role": "destination"} from [Lisbon]{"entity": "city", "role": "origin"}
  - intent: order_meal
    examples: |
      - I'd like the [risotto]{"entity": "dish", "group": "1"} and then the [lasagna]{"entity": "dish", "group": "2"}
      - I'd like the [lasagna]{"entity": "dish", "group": "1"} and then the [goulash]{"entity": "dish", "group": "2"}
      - I'd like the [goulash]{"entity": "dish", "group": "1"} and then the [risotto]{"entity": "dish", "group": "2"}
      - first the [risotto]{"entity": "dish", "group": "1"} and then the [goulash]{"entity": "dish", "group": "2"}
      - first the [lasagna]{"entity": "dish", "group": "1"} and then the [risotto]{"entity": "dish", "group": "2"}
      - first the [goulash]{"entity": "dish", "group": "1"} and then the [lasagna]{"entity": "dish", "group": "2"}
  - intent: complain
    examples: |
      - I want to complain about the delay
      - my complaint is that the carriage was cold
      - I have a complaint about the station in [Copenhagen](city)
      - I want to complain about the staff in [Lisbon](city)
  - intent: greet+complain
    examples: |
      - hello there, I am very unhappy with you
  - intent: faq/bicycles
    examples: |
      - can I bring a bicycle
      - are bikes allowed on board
      - is there room for my bike
  - intent: faq/dogs
    examples: |
      - can I bring my dog
      - are pets allowed on board
      - does a dog need a ticket

responses:
  utter_faq/bicycles:
    - text: Bicycles travel free.
  utter_faq/dogs:
    - text: Dogs travel free.
