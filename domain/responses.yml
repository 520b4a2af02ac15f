version: "3.1"

responses:
  utter_greet:
    - text: Hello, this is the Larkspur Pharmacy refill line. What can I refill for you?
  utter_goodbye:
    - text: Goodbye, and take care.
  utter_welcome:
    - text: You're welcome.
  utter_offer:
    - text: I can order a refill, or tell you our hours and branches.
  utter_hours:
    - text: Every branch is open from eight to eight, and from ten to four on Sundays.
  utter_branches:
    - text: We are at Alder Park, Beaulieu Square, Harbor Quay, Kestrel Hill and Millbrook.
  utter_pharmacist:
    - text: That needs a pharmacist. Please call your branch, or emergency services if it is urgent.
  utter_hold:
    - text: Take your time.

  # A status is false if the turn needs no remark. The conditions of a response must exclude each other, because Rasa
  # selects one of the matching variants at random. The unconditional variant applies if none matches.
  utter_ask_medicine:
    - condition: [{type: slot, name: medicine_status, value: confirm}]
      text: Did you say {medicine_text}?
    - condition: [{type: slot, name: medicine_status, value: choose}]
      text: Did you say {medicine_text}? It helps if you tell me what it's for.
    - condition: [{type: slot, name: medicine_status, value: unlisted}]
      text: I heard {medicine_text}, which is not on my list. Your branch can help with it. Which medicine do you need?
    - text: Which medicine do you need?
  utter_ask_branch:
    - condition: [{type: slot, name: branch_status, value: confirm}]
      text: Did you say {branch_text}?
    - condition: [{type: slot, name: branch_status, value: choose}]
      text: Did you say {branch_text}?
    - condition: [{type: slot, name: branch_status, value: unlisted}]
      text: I heard {branch_text}, which is not one of our branches. At which branch will you pick it up?
    - condition: [{type: slot, name: branch_status, value: false}, {type: slot, name: medicine_status, value: unlisted}]
      text: I heard {medicine_text}, which is not on my list. I can refill {medicine}. At which branch will you pick it up?
    - condition: [{type: slot, name: branch_status, value: false}, {type: slot, name: medicine_status, value: queued}]
      text: "One at a time: first {medicine}, then {medicine_text}. At which branch will you pick it up?"
    - text: At which branch will you pick it up?
  utter_ask_read_back:
    - condition: [{type: slot, name: medicine_status, value: unlisted}]
      text: >-
        I heard {medicine_text}, which is not on my list.
        That's a refill of {medicine}, to pick up at {branch}. Shall I order it?
    - condition: [{type: slot, name: medicine_status, value: queued}]
      text: >-
        One at a time: first {medicine}, then {medicine_text}.
        That's a refill of {medicine}, to pick up at {branch}. Shall I order it?
    - text: That's a refill of {medicine}, to pick up at {branch}. Shall I order it?
  utter_not_understood:
    - condition: [{type: slot, name: medicine_status, value: false}, {type: slot, name: branch_status, value: false}]
      text: Sorry, I didn't catch that.
    - text: I want to be sure I have that right.
  utter_try_again:
    - text: All right, let's try again.
  utter_how_to_change:
    - text: This refill is not ordered yet. Name another medicine or branch, or say cancel.
  utter_ordered:
    - text: Done. Your {medicine} will be ready at {branch} tomorrow after ten.
  utter_offer_next:
    - text: You also asked for {medicine_next}. Shall we do that one now?

  # A restart erases the record of earlier orders, so these responses must be true with or without one.
  utter_cancelled:
    - text: All right, I won't order this refill.
  utter_nothing_to_cancel:
    - text: No refill is in progress. To cancel one that is already ordered, please call your branch.
  utter_anything_else:
    - text: All right. Is there anything else?
  utter_default:
    - text: Sorry, I didn't catch that. Could you say it another way?
