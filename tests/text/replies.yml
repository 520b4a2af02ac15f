# Synthetic, model-labelled replies to "Shall I order it?". `|` separates the replies.
"yes": >
  yes | Yeah. | yep | yup | aye | uh-huh | mm-hmm | mhm | sure | sure thing | of course | absolutely | definitely |
  certainly | most certainly | indeed | exactly | precisely | affirmative | correct | true | confirmed | agreed | okay |
  OK! | alright | all right | fine | perfect | great | right | very well | fair enough | by all means | you bet |
  you betcha | roger that | for sure | 100% | a hundred percent | without a doubt | no doubt about it | hell yeah |
  oh yes | um, yes | well, yes | uh yeah sure | yes yes yes | yes please | yes, thank you | yes sir | yes ma'am |
  yeah thanks a lot | yes it is | yes I do | yes I would | yes I am | it is | I do | I sure do | I would, yes |
  it certainly is | yes you can | that's right | thats correct | that is true | that's a fact | it's the truth |
  that is the case | that's exactly right | that is absolutely correct | that would be correct | that's it |
  that's the one | that's me | that's what I said | that's exactly what I want | this is accurate |
  that statement is true | the information is correct | all the details are correct | everything is correct |
  everything looks good | it all looks right to me | what you said is true | that is a true statement | sounds good |
  sounds right | sounds like a plan | looks good to me | that sounds great | that's fine | fine by me | okay with me |
  that works | works for me | that will work | that checks out | that'd be great | that would be lovely, thanks |
  you're right | you are correct | you are not wrong | that's not false | you got it | you've got that right |
  you heard me right | you nailed it | right you are | spot on | quite right | very true | so true | all good |
  I agree | I totally agree with you | I confirm | I can confirm that | I can confirm that is correct | I accept |
  I approve | I consent to that | I concur | I couldn't agree more | I'm sure | I am positive | I'm happy with that |
  I'd like that | I would love to | I want that | count me in | I know that's true | I'm certain that is right |
  I'd say yes | I said yes | I vote yes | I'll go with yes | I'm going to say yes | the answer is yes |
  my answer is yes | that's a yes | that's a definite yes | it's a yes | that would be a yes | yes is my answer |
  yes to that | go ahead | go right ahead | please go ahead | go for it | do it | just do it | please do | let's do it |
  let's go | proceed | please proceed with the order | you may proceed | you can go ahead | carry on | make it so |
  go ahead and order it | yes, order it | order it | place the order | send it | yes, put it through | do it now |
  confirm | I'd like to proceed | I want you to do that | no problem | no problem, go ahead | no worries, do it |
  why not | sure, why not? | I don't see why not | no objections | not a problem | okay, go ahead, thanks |
  yes, that's right, thank you very much | yeah that's fine go ahead and do that please | perfect, thanks | 👍 |
  yes 🙂 | yes, I understand | yes, thanks, bye | okay then | yes indeed | yes that one | it is indeed | okey dokey |
  I think so | I believe that's right | no, I mean yes | yesss | definately | makes sense to me | yes she is |
  I I agree | yeah you got it right | that's for sure | yes, as soon as possible | yes it would be
"no": >
  no | No. | nope | nah | naw | nay | uh-uh | negative | negatory | never | no way | no thanks | no, thank you |
  no sir | no no no | oh no | um, no | sorry, no | actually no | okay no | hell no | not at all | not really |
  not quite | not exactly | not yet | not now | not today | not a chance | not even close | by no means |
  absolutely not | definitely not | certainly not | of course not | probably not | I'm afraid not | wrong | incorrect |
  false | untrue | totally wrong | not true | not correct | not right | not that one | that's wrong | that's false |
  that's not correct | that isn't right | thats not it | that is not true | it's not accurate | that's a lie |
  that is utterly false | that's not what I said | that's not what I want | that is not the case | that can't be right |
  that doesn't sound right | that doesn't work for me | that won't work | that's no good | that's not okay |
  that's not quite right | that's the wrong amount | the address is wrong | that statement is false | sounds wrong |
  you're wrong | you are mistaken | you are not correct | you got that wrong | you misheard me | it isn't |
  no it is not | no I don't | I do not | I didn't | I don't think so | I don't think that's right |
  I don't believe that is true | I think that's wrong | I think not | I'm pretty sure that's false | I doubt it |
  I disagree | I don't agree | I do not consent | I can't confirm that | I decline | I'll pass | I'd rather not |
  I would prefer not to | I don't want that | I don't want to | I'm not interested | I didn't say that | I said no |
  I'd say no | I'm going to have to say no | the answer is no | that's a no | that's a hard no | that would be a negative |
  don't | please don't | don't do it | do not go ahead | don't order it | let's not | no, don't send it |
  no, that's wrong | no, wait | no I'm good | I'm good | cancel | cancel that | no, cancel it | stop | never mind |
  forget it | I changed my mind | no, at Millbrook | no I meant Tuesday | It's not. Wrong. | No, changes. | 👎 |
  none of that is true | far from it | that couldn't be more wrong | no that's okay thanks | yeah no |
  yes, wait, no | yes, don't | nooooo | I find that incorrect
other: >
  um | uh | hmm | well | oh | please | thank you | thanks | hello | sorry | okay bye | what | pardon | huh | maybe |
  perhaps | possibly | probably | I guess | I guess so | I suppose so |
  it might be | that could be right | should be right | almost right | mostly correct | that's partly true | kind of |
  sort of yes | more or less | close enough I guess | I'm not sure | I don't know | no idea | not sure | I don't remember |
  I don't understand | I can't hear you | I don't mind | yes and no | yes or no | no yes | yes, wait |
  no, that's right | no, go ahead | yeah right | okay, hold on | okay wait | okay one second |
  okay let me think | right, let me check | sure, but first a question | yes but | yes and | yes um | yes, it's |
  yes I | yes that | yes... | yes - | okay so | yeah well | I would like | go ahead and | yes if it's free |
  yes as long as it's today | only if it is cheap | okay unless it costs more | yes but not today | yes, tomorrow |
  yes, at Millbrook | yes, but make it two | yes, except the date | I'm pretty sure | yes, cancel it | okay again |
  uh-uh, go ahead | both are fine | that's my guess | that's a good point |
  yes this is | yes actually |
  correct me if I'm wrong | that makes no sense | yes make sure | I thought so | send it back |
  yes change the amount | correct the amount | correct that | correct it please | right? | okay? | yes? | sure? |
  that's correct? | is that right | is that correct? | is it okay | are you sure | you sure | you are sure |
  that's right isn't it | that's correct right | so that's correct | sound good | does that work | do I | did you |
  can you confirm that | confirm that it is correct | should I say yes | what if I say yes | did I say yes |
  why is that right | how is that correct | really | yes is that right | who is this | say that again | less please |
  guess | right now | right away is too soon | turn right | good morning | good grief | fine print | exactly how much |
  absolutely ridiculous | true or false | I would have said yes | I almost said yes | I was going to say yes |
  I was sure | that was a yes before | I wish that was true | okay I see | I see | hmm okay | yes 🤔 | yes 日本 |
  yes 5 | I'll do it later | go back | I will confirm later | I want to confirm the amount | I'd like to confirm |
  I have to confirm that | I want to make sure | that's absolutely | yes that is definitely |
  please correct | yes please correct | that's okay | it's alright | oh great | just great | that's just great |
  that's okay, thanks | you go ahead and wait
