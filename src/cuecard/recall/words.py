"""Words that say nothing about which card is wanted."""

from cuecard.wordlists import word_set

ENGLISH_WORDS = word_set(
    """
    a about also am an and any are as at be because been being both but by can could did do does
    doing for from had has have having he her here hers him his how i if in into is it its itself
    just may me might must my of on or our ours shall she should so some such than that the their
    theirs them then there these they this those to too us very was we were what when where which
    while who whom whose why will with would you your yours
    """
)

# The commonest words of other languages in Latin script, less those that programmers also use.
FOREIGN_WORDS = word_set(
    """
    aber auch auf aus bei bitte das dem den der ein eine einen fur ich immer ist mit nach nicht
    noch oder sind und vom von vor wenn werden wie wir wird zu zum zur
    au aux avant avec ce cette dans de des elle est et il je le les mais ne nous pas pour que qui
    sont sur toujours un une vous
    antes como con el en es esta este las los pero por porque siempre una
    ao da em nao para sem sempre um uma voce
    che della di gli nel sono
    dat een het niet voor zijn
    """
)

STOP_WORDS = ENGLISH_WORDS | FOREIGN_WORDS

# What people say to steer an agent. A prompt made of nothing else names no subject.
STEERING_WORDS = word_set(
    """
    again agree ahead all alright another anything approve awesome back better bye carry change
    check code commence continue cool correct done dont else everything excellent explain fine
    finish first fix get go good got great happen hello help hey hi hmm idea issue keep know last
    let lgtm like look make mean more much need never next nice no nope not nothing now off oh ok
    okay one option other out over perfect please problem proceed ready really redo rest resume
    retry right second see seem sense show something sorry sound start step still stop stuff sure
    take tell thank thing think thx try undo up wait want way well work wrong yeah yep yes yet
    """
)

# Words of any programming task. They help to rank, but are thin evidence.
TASK_WORDS = word_set(
    """
    add after always before bug call clean create current error fail file function implement line
    method name new only project read refactor remove repo run set test today update use write
    """
)
