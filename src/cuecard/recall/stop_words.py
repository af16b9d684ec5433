"""Words that say nothing about which card is wanted."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


STOP_WORDS = _words(
    """
    a about also am an and any are as at be because been being both but by can could did do does
    doing for from had has have having he her here hers him his how i if in into is it its itself
    just may me might must my of on or our ours shall she should so some such than that the their
    theirs them then there these they this those to too us very was we were what when where which
    while who whom whose why will with would you your yours
    """
)

# What people say to steer an agent. A prompt made of nothing else names no subject.
STEERING_WORDS = _words(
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
