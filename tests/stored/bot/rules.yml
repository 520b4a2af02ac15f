version: "3.1"
rules:
  - {rule: order, steps: [intent: order, action: utter_order]}
  - {rule: ask_care, steps: [intent: ask_care, action: utter_care]}
  - {rule: deliver, steps: [intent: deliver, action: utter_deliver]}
  - {rule: ask_hours, steps: [intent: ask_hours, action: utter_hours]}
  - {rule: affirm, steps: [intent: affirm, action: utter_acknowledge]}
  - {rule: deny, steps: [intent: deny, action: utter_acknowledge]}
