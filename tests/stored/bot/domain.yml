version: "3.1"
intents: [order, ask_care, deliver, ask_hours, affirm, deny]
entities: [plant, product, town, doubt]
slots:
  plant:
    type: text
    influence_conversation: false
    mappings: [{type: from_entity, entity: plant}]
  destination:
    type: categorical
    values: [Loughborough, Bicester]
    influence_conversation: false
    mappings: [{type: from_entity, entity: town}]
responses:
  utter_order: [{text: "Ordering {plant}."}]
  utter_care: [{text: "Water {plant} weekly."}]
  utter_deliver: [{text: "Delivering to {destination}."}]
  utter_hours: [{text: We open at nine.}]
  utter_acknowledge: [{text: Understood.}]
