version: "3.1"
nlu:
- intent: borrow
  examples: |
    - I'd like to borrow [Middlemarch](book)
    - can I take out [Jane Eyre](book)
    - lend me a book about gardening
    - I want to borrow a novel
    - check out [Moby Dick](book) for me
    - may I borrow this one
    - have you got [Great Expectations](book)
    - put [Emma](book) on my card
    - I'm looking for [Dracula](book)
    - could I get a detective story
    - I need something to read on holiday
    - find me a cookery book
- intent: watch
  examples: |
    - I'd like to rent the film [Casablanca](film)
    - can I take out [Vertigo](film)
    - I want to watch a comedy tonight
    - have you got [Metropolis](film)
    - I'm looking for [Rear Window](film)
    - is there a movie for children
    - stream a documentary
    - put [Nosferatu](film) on my card
    - find me a western on disc
    - I need something to watch this weekend
- intent: renew
  examples: |
    - renew my loan
    - please renew my books
    - can I keep it another week
    - extend the due date
    - I need more time with this
    - I'd like an extension
    - renew everything on my account
    - push back my return date
    - I haven't finished it yet
    - how do I renew
- intent: fines
  examples: |
    - how much do I owe
    - do I have any fines
    - I want to pay my fine
    - what are the late fees
    - is there an overdue charge
    - can I pay the fee by card
    - why was I charged
    - what's my balance
    - settle my overdue fines
    - what is the penalty for a late return
- intent: faq/hours
  examples: |
    - when do you open
    - what are your opening hours
    - are you open on Sunday
    - what time do you close
    - how late are you open today
    - is the library closed tomorrow
    - what's the closing time
    - opening times please
    - can I come in the evening
    - do you shut for lunch
- intent: thank+goodbye
  examples: |
    - thanks, goodbye
    - thank you, bye
    - cheers, see you
    - that's all, thanks
    - many thanks and good night
    - thanks a lot, bye now
- intent: report_wasp
  examples: |
    - there is a wasp in the reading room
- intent: approve
  examples: |
    - 👍
- lookup: book
  examples: |
    - The Mill on the Floss
    - Barchester Towers
    - Wuthering Heights
- lookup: film
  examples: |
    - The Cabinet of Doctor Caligari
    - Bicycle Thieves
    - Sunset Boulevard
