"""General English word lists. Nothing here belongs to any one inventory."""

import re


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


AUXILIARIES = _words(
    """is are was were has have had does do did can cannot could will may might must isn't aren't wasn't
    hasn't haven't doesn't don't didn't can't won't"""
)
PREPOSITIONS = _words(
    "about across against among as at between by for from in inside into like of on onto over per through to under "
    "via with within"
)
# These say nothing by themselves: "comes with a viewer" claims no more than "viewer".
LIGHT = (AUXILIARIES | PREPOSITIONS) | _words(
    """a an the and or but also too both each either it its itself they them their this that these those which who
    where when while what how so such then there here you your yours yourself one own be been being would
    should able ability capable capability capabilities functionality thing things some other another etc e.g i.e
    along alongside together plus though although however still yet even just already currently
    offer offers offered offering provide provides provided providing include includes included including
    feature features featured featuring support supports supported supporting come comes coming ship ships shipped
    bundle bundles bundled contain contains give gives giving get gets let lets allow allows allowing enable
    enables help helps helping handle handles handling cover covers covering perform performs performing
    use uses used using run runs running work works working take takes make makes making boasts
    available availability compatible based aimed intended meant designed dedicated focused focuses targets
    tool tools software program programs application app product package utility solution option choice
    user users people version edition reach reaches achieve achieves rely relies deliver delivers around
    add adds adding bring brings bringing combine combines combining incorporate incorporates incorporating
    possess possesses equipped employ employs employing utilize utilizes utilise utilises leverage leverages
    stay stays staying remain remains remaining serve serves acts"""
)
OPINIONS = _words(
    """good great excellent best better ideal perfect solid nice fine decent fantastic wonderful amazing awesome
    superb strong powerful robust versatile handy useful helpful convenient popular reliable favourite favorite
    suitable suited appropriate sensible reasonable worthwhile recommended top bad poor overkill intuitive
    impressive comprehensive flexible"""
)
# These add nothing to a statement, but are its point when denied: "does not run natively".
SOFT = OPINIONS | _words(
    """very well quite really fairly highly pretty fully completely entirely totally easily simply directly natively
    native actually definitely certainly probably likely generally typically usually mainly primarily especially
    particularly specifically various several many multiple much exactly precisely truly extremely
    essentially basically additionally"""
)
_VERBS = """accept add allow analyse analyze apply audit automate belong boast build bundle calculate catch charge check
    come compare compile compute configure connect contain convert cost cover create deliver design detect display
    draw edit enable enforce ensure estimate export extract feature find fit fix flag focus format generate give
    handle help highlight hold identify implement import include inspect install integrate keep lack let lint make
    manage measure meet model monitor need offer open operate optimise optimize parse perform plot predict prevent
    produce prove provide read recommend remain report require return run save scan send ship show simulate solve
    store suggest suit support take target test track turn understand use validate verify warn weigh work write
    bring collect combine consume deploy depend emulate encrypt execute expose improve limit load organise organize
    protect reduce rely remove render replace restrict search secure sell serve share specialise specialize
    translate view visualise visualize"""
VERBS = _words(_VERBS)
THIRD_PERSON = frozenset(
    re.sub(r"(?<=[^aeiou])y$", "ie", re.sub(r"(ch|sh|x|s)$", r"\1e", verb)) + "s" for verb in VERBS
)

# Nouns for the kind of thing that another word names: "PDF files" claims no more than "PDF".
KINDS = _words(
    "code file format language method approach project process standard technique platform system collection set"
)
# Verbs that only bring in a measure: "holds 2 litres".
MEASURING = _words("hold measure draw consume last rated stand")

# The words of a line stand for one another.
SYNONYMS = """
find detect identify spot catch flag locate discover uncover
calculate compute
create generate produce
show display visualize view
convert turn transform translate
check inspect examine
analyze analysis analytics
fix correct repair
choose select pick
remove eliminate delete
need require
notify alert
begin start
fast quick rapid quickly speedy
big large huge
small tiny compact
automatic automatically automated automate auto
concurrent concurrently simultaneous simultaneously
issue problem
bug defect
plugin extension addon
component part
teaching education educational
price cost pricing priced
weight weigh
width wide
height tall
length long
depth deep
maximum max
minimum min
vendor maker manufacturer publisher supplier brand
memory ram
javascript js
kubernetes k8s
postgresql postgres
documentation docs
configuration config
limit restrict
"""
# The words on one side of a line rule out those on the other.
OPPOSITES = """
high / low
fast / slow
big / small
single / dual double multi
simple / complex complicated
active / passive
manual / automatic
static / dynamic
synchronous / asynchronous
wired / wireless
indoor / outdoor
hot / cold
quiet silent / loud noisy
"""
# These end in "-less" but do not deny their first part.
NOT_ABSENCES = _words(
    "countless doubtless effortless endless nevertheless priceless regardless seamless stainless"
)
# What does the first also does the second.
IMPLIES = {
    "convert": "create",
    "compile": "convert",
    "check": "find",
    "lint": "check find",
    "scan": "check find",
}
# Several words that stand for one.
PHRASES = {
    "cli": r"command[- ]line(?: interface)?",
    "gui": r"graphical(?: user)?(?: interface)?",
    "macos": r"mac ?os(?: ?x)?|os ?x|macs?|macbooks?|macintosh",
    "linux": r"gnu/linux",
    "web": r"(?:web[- ])?browsers?|online",
    "platform": r"operating systems?|os|oses",
    "plugin": r"plug-ins?|add-ons?",
    "calculate": r"works? out",
    "remove": r"gets? rid of",
    "unused": r"(?<=is )(?:never|not) used(?!\s\w)|(?<=are )(?:never|not) used(?!\s\w)",
    "vendor": r"(?:made|developed|created|built|produced|manufactured|published|sold) (?:by|at)",
    "based": r"built (?:on(?: top of)?|upon|around)|powered by|made (?:out )?of",
    "formerly": r"used to be",
    "inspect": r"look(?:s|ing)? at",
    "3d": r"three[- ]dimensional",
    "2d": r"two[- ]dimensional",
    "also": r"built[- ]in|into account|out of the box|not (?:only|just)|as well(?: as)?|in addition(?: to)?",
    "only": r"exclusively|solely|(?:limited|restricted|exclusive) to",
}
