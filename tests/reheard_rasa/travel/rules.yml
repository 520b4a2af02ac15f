version: "3.1"
rules:
  - rule: note a complaint
    steps:
      - intent: complain
      - action: utter_noted
