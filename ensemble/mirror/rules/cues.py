"""Words that play the same part, so that what is learned of one carries over to the rest."""

_WORDS_BY_CUE = {
    "HEDGE": """maybe perhaps possibly probably presumably conceivably might may could likely
        unlikely seems seem seemed seemingly appears apparently plausible plausibly possible
        possibility potentially tentative tentatively somehow somewhere something""",
    "GUESS": """guess guessing hunch suspect suspects suspicion suspicious theory theories
        hypothesis speculating speculation speculative wonder wondering bet gut feeling feels
        smells hints suggests think thinks believe impression unverified unconfirmed
        untested unproven unsure candidate assume assuming imagine intuition inkling""",
    "PROOF": """confirmed verified reproduced reproduces reproducible measured proven proved
        bisected traced established validated ruled turns root cause""",
    "CAUSE": "because so since therefore hence causes caused means why due",
    "ALWAYS": """always never every only any whenever silently must cannot requires require
        exactly ignores twice""",
    "NOT": "not no nothing none nobody without neither nor",
    "TEAM": """teammate teammates reviewer reviewers researcher tester implementer subagent
        subagents helper helpers member members roster crew everyone architect investigator agent
        agents team worker workers driver""",
    "RELAY": """told asked asking pinged nudged reminded relayed relaying forwarded forwarding
        assigned reassigned assigning reported says said replied idle messaged briefed""",
    "LAYOUT": """spawn spawned spawning respawned spun pane panes tmux iterm iterm2 in-process
        window windows split lead layout""",
    "ARGUE": """argue argues argued arguing argument arguments debate debating disagree
        disagrees disagreement prefers prefer favours favors insists objects counters
        counterpoint pushback versus vs weighing torn lean leaning leans camp camps sides
        tradeoff tradeoffs trade-off trade-offs undecided unconvinced convinced rebuttal
        advocate wants discussion pros cons consensus opinion opinions forth""",
    "SPEND": """token tokens cost costs spend spent spending budget burn burned burning burnt
        dollars dollar cents usage bill cheap cheaper expensive pricey""",
    "SELF": """context compact compacted compacting compaction auto-compact session opus sonnet
        haiku""",
    "OUTSIDE": "pi codex human gemini opencode cursor",
    "TAKE": "accept accepted accepting taking take took taken picking picked acknowledged",
    "HANDOFF": "handoff handoffs hand-off request ticket handed",
    "HOLD": """claim claimed claiming claims lock locked locking locks reserve reserved reserving
        holding hold own owns ownership exclusive exclusively ours mine""",
    "FREE": "release released releasing unlocked freed free lifted yours",
    "EDIT": "edit edits editing touch touching modify modifying rewriting avoid",
    "START": """started launched launching kicked kicking begun began underway submitted queued
        dispatched triggered overnight eta""",
    "STUCK": """blocked blocker blocking stuck halted stalled parked paused denied expired unable
        until unblock proceed""",
    "AUTHORITY": """admin administrator owner operator approval approve sign-off permission
        permissions access credentials licence license grant someone somebody legal vendor""",
    "DONE": """done finished complete completed wrapped closed closing handing returning returns
        control delivered concluded""",
    "SHIPPED": """merged pushed landed committed shipped published deployed fixed saved written
        wrote uploaded passes pass passing green ready""",
    "CHANGED": """added removed updated created changed renamed moved replaced deleted implemented
        modified refactored extracted rewrote rewritten switched converted bumped reverted resolved
        addressed rebased migrated built made installed configured enabled disabled generated
        corrected cleaned dropped simplified documented wired applied restored introduced improved
        expanded reduced increased adjusted consolidated eliminated integrated upgraded opened
        posted filed tagged amended squashed swapped edited exported
        flattened combined tightened raised lowered pinned gave reworked reworded trimmed inlined
        guarded ported patched reran ran tested""",
    "DOES": """calls reads writes uses takes gets sets creates sends stores contains holds
        handles provides gives lets allows ensures prevents keeps makes shows works happens lives
        follows triggers fires loads resolves validates verifies supports expects depends replaces
        adds removes represents defines includes""",
    "WILL": "will 'll can",
    "WHEN": "when once after before while unless",
    "CHANGE": """add remove update create rename move replace delete implement modify refactor
        extract rewrite switch convert make use install configure enable generate keep write wire
        apply introduce improve consider put define""",
    "PROPOSE": """option options approach approaches alternative alternatively recommend recommended
        recommendation suggest suggested suggestion propose proposed proposal plan idea ideas
        optional ideal ideally example""",
    "WAIT": """waiting awaiting standing pending remaining outstanding working progress monitor
        monitoring""",
    "VOTE": """approved approves approving approvals consent consented consents feedback reviews
        responded responses weighed verdicts signed""",
    "FAULT": """bug bugs broken missing wrong stale fails failing crash crashes mismatch incorrect
        leak leaks regression problem issue issues critical flaky""",
    "CHECKS": "tests test lint typecheck ci build checks suite passed clean succeeds successfully",
    "ARTIFACT": "pr branch commit report write-up writeup patch summary results notes",
    "DECIDED": "decided decision settled agreed chose chosen final",
    "LOOK": """look looking read reading check checking see skim skimming grep grepping inspect
        dig digging opening understand try trying explore exploring scan thinking figure""",
    "FILLER": """ok okay hmm hm ah oh oops alright great perfect good nice interesting thanks
        thank sorry apologies wait actually anyway huh excellent""",
    "SOON": "let next first now then going moment quick quickly",
    "YET": "yet still far",
    "ME": "i me my myself",
    "WE": "we us our",
    "YOU": "you your please",
    "THEY": "he she him his her they them their both each two three four",
    "WH": "which what who whether should shall",
    "WOULD": "would 'd if",
    "BE": "is are was were 's 're",
    "HAVE": "has have had 've",
    "THE": "the a an",
    "AT": "in at under on into",
    "LOG": """error warn warning info debug fatal traceback exception fail failed panic stderr
        stdout exit npm""",
}

CUES = {word: cue for cue, words in _WORDS_BY_CUE.items() for word in words.split()}
