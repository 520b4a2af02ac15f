version: "3.1"

# Synthetic examples. The medicines and branches themselves are listed in domain/ontology.yml.
nlu:
  - intent: greet
    examples: |
      - hello
      - hi
      - hi there
      - hello there
      - hey
      - good morning
      - good afternoon
      - good evening
      - hello, is this the pharmacy
      - hi, is anyone there
      - morning
      - hello, can you help me

  - intent: goodbye
    examples: |
      - goodbye
      - bye
      - bye for now
      - bye bye
      - that's all for today
      - that's everything, goodbye
      - nothing else, bye
      - see you
      - have a good day
      - I have to go now
      - good night
      - talk to you later

  - intent: thank
    examples: |
      - thanks
      - thank you
      - thank you very much
      - thanks a lot
      - great, thanks
      - thanks for your help
      - I appreciate it
      - that's kind of you
      - many thanks
      - thank you so much

  - intent: affirm
    examples: |
      - yes
      - yes please
      - yeah
      - yep
      - sure
      - correct
      - that's right
      - yes, that's right
      - that's correct
      - go ahead
      - yes, order it
      - please do
      - okay
      - sounds good
      - yes, go ahead and order it
      - exactly
      - yes, thank you
      - that's the one
      - all right

  - intent: deny
    examples: |
      - no
      - nope
      - no thanks
      - that's wrong
      - that's not right
      - no, that's not it
      - not that one
      - no, that isn't what I said
      - incorrect
      - not quite
      - no, wait
      - you got that wrong
      - that's the wrong medicine
      - that's the wrong branch
      - no, not there
      - I don't think so
      - that isn't correct

  - intent: hold
    examples: |
      - let me think
      - let me think about it
      - hold on
      - hang on a moment
      - one second
      - just a minute
      - wait
      - give me a moment
      - let me check
      - let me find the bottle
      - I need to look at the label
      - I'm not sure yet
      - okay, hold on
      - I'm still thinking
      - bear with me

  - intent: refill
    examples: |
      - I need a refill
      - I'd like to refill a prescription
      - can I get a refill
      - refill please
      - I'm calling about a refill
      - I've run out of my tablets
      - I need more of my medicine
      - I have another prescription to refill
      - can you renew my prescription
      - I need a refill of [lisinopril](medicine)
      - I need a refill of my [atorvastatin](medicine)
      - can you refill my [metformin](medicine)
      - please refill my [levothyroxine](medicine)
      - refill my [omeprazole](medicine)
      - I'd like to refill my [sertraline](medicine) please
      - I'm running low on [gabapentin](medicine)
      - I'm almost out of [amlodipine](medicine)
      - I've run out of [metoprolol](medicine)
      - I need more [losartan](medicine)
      - could I get some more [Synthroid]{"entity": "medicine", "value": "levothyroxine"}
      - I want to renew my [warfarin](medicine) prescription
      - I'm calling to reorder [montelukast](medicine)
      - my [albuterol](medicine) inhaler is nearly empty
      - can I get another bottle of [Zyrtec](medicine)
      - I need my [hydralazine](medicine) refilled
      - I need a refill of [hydroxyzine](medicine) for my itching
      - refill my [clonidine](medicine) for blood pressure
      - I need [Celebrex](medicine) for my arthritis
      - can I get my [Lipitor]{"entity": "medicine", "value": "atorvastatin"} for cholesterol
      - please order my [prednisone](medicine)
      - refill my [furosemide](medicine) at [Millbrook](branch)
      - I need a refill of [allopurinol](medicine) at [Kestrel Hill](branch)
      - can I pick up my [Zoloft]{"entity": "medicine", "value": "sertraline"} at [Alder Park](branch)
      - send a refill of [clonazepam](medicine) to the [Harbor Quay](branch) branch
      - I'd like my [Celexa](medicine) ready at [Beaulieu Square](branch)
      - I need a refill at the [Millbrook](branch) branch
      - refill [amlodipine](medicine)
      - I need to refill [Zyrtec](medicine)
      - I'd like some [gabapentin](medicine)
      - I need [metformin](medicine) and [lisinopril](medicine)
      - refill my [warfarin](medicine) and my [furosemide](medicine)
      - can you refill my meds
      - I need my medications refilled
      - I need more capsules
      - hello, I need a refill of [amoxicillin](medicine)
      - hi, can you refill my [Zantac](medicine) please

  - intent: inform
    examples: |
      - [lisinopril](medicine)
      - [metformin](medicine)
      - [hydroxyzine](medicine)
      - [Celebrex](medicine)
      - [prednisolone](medicine) please
      - [atorvastatin](medicine) please
      - it's [amlodipine](medicine)
      - it's called [levothyroxine](medicine)
      - the [omeprazole](medicine)
      - my [gabapentin](medicine)
      - I said [Klonopin]{"entity": "medicine", "value": "clonazepam"}
      - I meant [clonidine](medicine)
      - [hydralazine](medicine) for blood pressure
      - [hydroxyzine](medicine), for itching
      - [Celexa](medicine) for depression
      - the one for heartburn, [Zantac](medicine)
      - [Zyrtec](medicine) for my allergies
      - no, [losartan](medicine)
      - no, I said [sertraline](medicine)
      - actually make it [metoprolol](medicine)
      - change it to [prednisone](medicine)
      - and [omeprazole](medicine) too
      - also [allopurinol](medicine)
      - no, make it [warfarin](medicine)
      - [Millbrook](branch)
      - [Alder Park](branch)
      - [Harbor Quay](branch) please
      - at [Kestrel Hill](branch)
      - at [Beaulieu Square](branch) please
      - the [Millbrook](branch) branch
      - the one at [Alder Park](branch)
      - I'll pick it up at [Harbor Quay](branch)
      - I'll collect it from [Kestrel Hill](branch)
      - [Kestrel Hill](branch), by the hospital
      - [Harbor Quay](branch), near the ferry
      - no, at [Beaulieu Square](branch)
      - yes, but at [Alder Park](branch)
      - can you make it [Millbrook](branch) instead

  - intent: cancel
    examples: |
      - cancel
      - cancel that
      - cancel the order
      - please cancel my refill
      - stop
      - never mind
      - forget it
      - don't order it
      - do not order anything
      - I don't want it any more
      - I don't need a refill after all
      - I changed my mind
      - start over
      - cancel the [metformin](medicine)
      - don't refill my [warfarin](medicine)
      - I no longer need the [losartan](medicine)

  - intent: ask_hours
    examples: |
      - when are you open
      - what are your hours
      - what time do you close
      - what time do you open
      - are you open on Sunday
      - how late are you open
      - are you open today
      - are you still open
      - what are your opening hours on the weekend
      - when does [Millbrook](branch) close
      - is [Harbor Quay](branch) open on Saturday
      - what time does the [Alder Park](branch) branch open

  - intent: ask_branches
    examples: |
      - where are you
      - which branches do you have
      - where are your branches
      - where can I pick it up
      - what are my options
      - list your locations
      - which stores can I choose from
      - is there a branch near me
      - where is the nearest pharmacy
      - what branches are there
      - where is the [Kestrel Hill](branch) branch

  - intent: ask_pharmacist
    examples: |
      - I want to talk to a pharmacist
      - can I speak to a person
      - let me talk to a human
      - get me a pharmacist
      - operator
      - put me through to someone
      - I have a question about my medicine
      - what are the side effects of [gabapentin](medicine)
      - can I take [warfarin](medicine) with aspirin
      - is it safe to drink with [sertraline](medicine)
      - how much [metformin](medicine) should I take
      - I missed a dose, what should I do
      - can I change my dose
      - I think I took too much
      - my tablets make me dizzy
      - I'm having a bad reaction
      - I have chest pain
      - should I stop taking [prednisone](medicine)

  - intent: out_of_scope
    examples: |
      - what's the weather like
      - tell me a joke
      - I want to order a pizza
      - who won the game last night
      - book me a taxi
      - play some music
      - do you sell birthday cards
      - what's the capital of Peru
      - can you print my photos
      - I'd like to apply for a job
      - how do I reset my password
      - are you a robot
