version: "3.1"
intents: [book, order_meal, complain, greet+complain, faq]
entities:
  - city:
      roles: [origin, destination]
  - dish:
      groups: ["1", "2"]
slots:
  stops:
    type: any
    mappings:
      - type: custom
  words:
    type: text
    influence_conversation: false
    mappings:
      - type: from_text
responses:
  utter_noted:
    - text: Noted.
