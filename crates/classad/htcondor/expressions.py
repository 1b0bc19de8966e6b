"""Random ClassAd expressions. Most operands have the type that is wanted, and some have another.

They stay clear of the differences that docs/classads.md lists.
"""

import json
import re
from random import Random


def quoted(*texts: str) -> list[str]:
    return [json.dumps(text) for text in texts]


# By kind: Integer, Number, Boolean, String, List, Record, Time, Duration, and strings with a syntax.
# A small letter is a narrower choice. W is for whole expressions only.
LEAVES = {
    "I": """0 1 2 3 5 7 10 63 64 100 2048 -1 -2 -4 -65 86399 90061 2147483648 9007199254740993
        9223372036854775807 -9223372036854775807
        Cpus other.GPUs TARGET.memory MY.RequestCpus REQUESTMEMORY Spare""".split(),
    "N": "0.0 -0.0 0.5 -0.5 1.0 1.5 2.5 -2.5 .1 1e3 1e-9 1e19 1.5E300 LoadAvg TARGET.OwnerLoadAvg Rank".split(),
    "i": "0 1 2 3 -2 -4 60 3600 86399 90061 Cpus".split(),
    "n": "0.5 -0.5 1.5 2 -3 1e3".split(),
    "B": "true false TRUE False HasDocker TARGET.Start Requirements".split(),
    "S": quoted("", " ", "a", "A", "abc", "aBc abd", "12", " 12 ", "-3.5", "1e2", "0x1F", "7up", "true", "FALSE")
    + quoted("inf", "a@b@c", "x86_64", "a\tb\n", "a\nb", 'q"\\', "1 + 2", "Cpus", "aaa")
    + 'Name TARGET.Name Arch Owner Labels.zone Labels["example.com/rack"]'.split(),
    "L": '{} {1,2,3} {2.5,1} {true,2} {1,undefined} {"a","B"} {{1},2} Sites Devices'.split(),
    "R": "[] [a=1] [a=1;B=a+1] [a=[b=2];c=a.b] [a=Cpus] Labels Devices[1]".split(),
    "r": "[] [a=1] [a=false] [a=Cpus] [a=RequestCpus>1] undefined 1".split(),
    "T": ["absTime(0)", "absTime(1800000000)", "absTime(951782400, 3600)", "absTime(-1, -16200)"]
    + [f"absTime({text})" for text in quoted("2024-02-29T23:59:58+01:00", "1999-12-31T12:00:00-05:30")],
    "t": quoted("20270115 0800", "1999-12-31T12:00:00Z", "2024-02-30", "2024/03/01 1:2", "20240301T010203-0130", "x"),
    "D": ["relTime(0)", "relTime(59)", "relTime(-3725)", "relTime(90061)", "relTime(1.5)"],
    "C": quoted("a,b, c", "A b", "a", "", ",", "a,,b", " a ; b", "1,2,3", "1.5, 2", "-1 x", "b;a") + ["Software"],
    "d": quoted(",", ";", " ", ", ", "", "@."),
    "V": quoted("1.2", "1.10", "1.2.0", "1.02", "1.002", "1.0", "10", "9", "v1a", "00", "0", "01", ""),
    "P": quoted("a", "^a", "c$", "A.C", "(a)(b)?", "[a-c]+", "\\d+", "(", "a|b", "(?i)ABC", "\\bab")
    + quoted("([a-z]+)(\\d)", "[[:alpha:]]{2}", "a{", "a b", "a.b", "\\s", "[]a]", "\\Q.\\E", "a+?", "^b"),
    "p": quoted("", "a*", "^$", "x?", "(a|)"),
    "O": quoted("", "i", "I", "m", "M", "s", "S", "x", "f", "F", "g", "G", "fg", "z"),
    "X": quoted("", "x", "\\0", "<\\1>", "\\2\\1", "\\\\", "$1"),
    "o": quoted("<", "<=", "==", "!=", ">", ">=", "is", "isnt", "=?=", "=!=", "IS", "+"),
    "F": quoted("%Y-%m-%d", "%H:%M:%S", "%a %b %e", "%j %U %w", "%c", "%x %X", "%I%p %%", "%y %A %B", ""),
    "E": quoted("a b", "'a b' c", "'it''s'", "'a", "A=1;B=2", "B=1 A='x y'", "A=", ""),
    "U": "undefined error Missing TARGET.Missing MY.Memory".split(),
}

# `$I` stands for an expression that is likely of that kind, `@I` for one that surely is, and `#` for a blank.
FORMS = {
    "I": """$I+$I $I-$I $I*$I $I/$I $I%$I -$I ~$I $I&$I $I|$I $I^$I $I<<$I $I>>$I $I>>>$I int($A) floor($N)
        ceiling($N) round($N) size($A) strcmp($S,$S) stricmp($S,$S) versioncmp($V,$V) pow($I,$I) quantize($I,$I)
        stringListSize($C) stringListSize($C,$d) getYear($T) getMonth(@T) getDayOfYear(@T) getDayOfMonth(@T)
        getDayOfWeek($T) getDays($D) getDays($T) getHours($T) getHours($D) getMinutes($D) getSeconds($T)
        getSeconds($D) splitTime(@D).Days splitTime(@D).Minutes countMatches(Capability>@n,Devices)""",
    "N": """$I $N+$N $N-$N $N*$N $N/$N $N%$N -$N +$N real($A) pow($N,$N) quantize($N,$N) quantize($N,$L) sum($L)
        avg($L) min($L) max($L) stringListSum($C) stringListAvg($C) stringListMin($C,$d) stringListMax(@C)
        max(Devices.Capability) splitTime(@D).Seconds""",
    "B": """$B&&$B $B||$B !$B $N<$N $N<=$N $N>$N $N>=$N $N==$N $N!=$N $S==$S $S<$S $T<$T $T==$T $D>=$D $A==$A
        $A=?=$A $A=!=$A $A#is#$A $A#isnt#$A bool($A) isUndefined($A) isError($A) isBoolean($A) isInteger($A)
        isReal($A) isString($A) isList($A) isClassAd($A) isAbsTime($A) isRelTime($A) member($A,$L)
        identicalMember($A,$L) anyCompare($o,$L,$A) allCompare($o,$L,$N) regexp($P,$S) regexp(@p,$S) regexp($P,$S,$O)
        regexpMember($P,$L) regexpMember($P,{$S,$S},$O) stringListMember($S,$C) stringListIMember($S,$C,$d)
        stringListsIntersect($C,$C) stringListsIntersect($C,$C,$d) stringListSubsetMatch($C,$C)
        stringListISubsetMatch($C,$C,$d) stringList_regexpMember($P,$C) stringList_regexpMember($P,$C,$d,$O)
        versionLT($V,$V) versionLE($V,$V) versionEQ($V,$V) versionGE($V,$V) versionGT($V,$V)
        version_in_range($V,$V,$V) unresolved(Requirements,@P)""",
    "S": """string($A) strcat() strcat($A,$A) join($L) join($d,$L) join($d,$A,$A) substr($S,@i) substr($S,@i,@i)
        toUpper($A) toLower($S) regexps($P,$S,$X) regexps(@P,$S,$X,$O) replace($P,$S,$X) replace(@P,$S,$X,$O)
        replace(@p,$S,$X)
        replaceAll(@P,$S,$X) interval($I) formatTime(@T) formatTime(@T,$F) formatTime(@i,@F) unparse(Spare)
        [a=@n*-@i;b=unparse(a)].b unresolved(Spare) listToArgs($L) listToArgs({$S,$E}) envV1ToV2($E)
        mergeEnvironment($E,$E)""",
    "L": """{$A} {$A,$A} {$N,$N,$N} {$I,$I} {$S,$S} split($C) split($C,$d) splitUserName($S) splitSlotName($S)
        argsToList($E) evalInEachContext(Capability*@n,Devices)""",
    "R": "[a=$A] [a=$N;b=a*$N] [a=$R;Cpus=$A] splitTime(@T)",
    "T": "$T+$D $D+$T $T-$D absTime(@i) absTime(@T) absTime(@i,@i)",
    "D": "$T-$T $D+$D $D-$D $D*@n @n*$D $D/@n -$D relTime(@n) relTime(@D) relTime(@i)",
    "W": """absTime(@t) countMatches(a,{@r,@r}) evalInEachContext(a,{@r,@r}) {@r,@r}.a unresolved(Start)
        debug($A) ceil($N) userMap($S,$S) userMap(@S,@S,@S,@S) timeZoneOffset() $A&&$A $A||$A $A+$A $A<$A""",
}
ANY_KIND = """($K) $B?$K:$K $U?:$K $K?:$K $A?#:$K ifThenElse($B,$K,$K) {$K,$K}[@i] {$K}[0] [x=$K].X
    [x=$K;y=[z=x]].y.z [x=@i]["x"] [x=$K;y=eval("x")].y $R.a $R[$S] $L[@i] eval($S)
    [x=$K;y=[]].y.x [x=$K;y=[]].y["x"] [x=$K?:y;y=x].y [x=y?:$K;y=x].x""".split()


def expression(random: Random, kind: str, depth: int, sure: bool = False) -> str:
    if kind == "A" or (not sure and random.random() < 0.08):
        kind = random.choice("IINNBBSSLRTDUU")
    if kind in LEAVES and (depth == 0 or kind not in FORMS or random.random() < 0.15):
        return random.choice(LEAVES[kind])
    form = random.choice(ANY_KIND if not sure and random.random() < 0.15 else FORMS[kind].split())
    text = re.sub(
        "([$@])(.)",
        lambda hole: expression(random, hole[2], depth - 1, sure or hole[1] == "@"),
        form.replace("$K", f"${kind}").replace("#", " "),
    )
    return f"({text})" if sure or random.random() < 0.3 else text
