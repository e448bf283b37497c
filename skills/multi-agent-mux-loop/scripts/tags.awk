# The shell loop's reading of a report. It prints each tag that counts, "near NAME" for a line that is nearly one,
# "blocking" if there is such a finding, "sustains itself" if it says SUSTAINED and still objects, and last of all
# "verdict PASS", "verdict NOT PASS", or "verdict" and what is wrong with it.
#
# It follows only the plain part of Markdown. Where the rest could hide a fence, no tag that approves counts.

function doubt(cause) { if (!doubted) doubted = cause }

function in_fence(    closes) {
  closes = (index(body, fence) == 1 && body ~ /^(`+|~+)$/)
  if (closes && margin == fence_margin) fence = ""
  else if (closes && (margin ~ /\t/ || length(margin) < length(fence_margin) + 4))
    doubt("a code fence is closed at another indentation")
  else if (substr(margin, 1, length(fence_margin)) != fence_margin)
    doubt("a line in a code fence is indented less than the fence")
}

function opens_fence() {
  if (body !~ /^(```+[^`]*|~~~.*)$/) return 0
  match(body, /^(`+|~+)/)
  fence = substr(body, 1, RLENGTH)
  fence_margin = margin
  if (margin ~ /\t/) doubt("a code fence is indented with a tab")
  return 1
}

function classify(    letters) {
  if (body ~ /^[-+*>0-9][-+*>0-9.) \t]*(```[^`]*$|````|~~~)/)
    doubt("a code fence starts on the line of a quote or list mark")
  if (body ~ /^[-+*>0-9.) \t]*<[A-Za-z!?\/]/) doubt("a line starts with HTML")
  if (body ~ /^[-+*0-9.) \t]*>/) quoted = 1
  if (indented || body ~ /^>/) return "text"
  if (!quoted && body ~ tag) return body
  letters = toupper(body)
  gsub(/[^A-Z[]/, "", letters)
  if (letters ~ bare_tag || toupper(body) ~ decorated_tag) {
    match(letters, names)
    return "near " substr(letters, RSTART, RLENGTH)
  }
  return "text"
}

# This agrees with findings.go. In the middle of a sentence, a finding's tag counts only with a location.
function has_blocking_finding(    rest, severity) {
  rest = tolower(body)
  if (in_code || body ~ /^>/ || !match(rest, finding)) return 0
  if (substr(rest, 1, RSTART - 1) ~ word && body !~ /[^ ](:|#L)[0-9]/) return 0
  while (match(rest, finding)) {
    severity = substr(rest, RSTART, RLENGTH)
    rest = substr(rest, RSTART + RLENGTH)
    gsub(/[^a-z]/, "", severity)
    sub(/^finding/, "", severity)
    if (severity !~ /^(none|minor|nit|nitpick|low|taste|style|info|optional|suggestion|no[nt]blocking)$/) return 1
  }
  return 0
}

# An indented line is code only after a blank line or more code, and never in a list.
function follow_indented_code() {
  if (margin == "" && after_blank) in_list = 0
  in_code = (indented && !in_list && (after_blank || in_code))
  if (!in_code && body ~ /^([-+*]|[0-9]+[.)])([ \t]|$)/) in_list = 1
  after_blank = 0
}

BEGIN {
  after_blank = 1
  word = "[a-z\344-\355]"
  finding = "\\[[ *_]*finding([^]a-z][^]]*)?]|\\[(blocking|blocker|minor)]|finding[ *_0-9]*[:(][ *_([]*(blocking|minor)"
  names = "VERDICT|ESCALATE|QUESTION|REBUT|ADJUDICATION|ARBITRATION"
  bare_tag = "^(VERDICT(NOT)?PASS|ESCALATEPLANNER|ADJUDICATION(SUSTAINED|OVERRULED)|ARBITRATION(CREATOR|REVIEWER))\\[*$"
  decorated_tag = "^[^A-Z]*(\\[[^A-Z]*(" names ")[^A-Z]*(:|]([^(]|$)|$)|REBUT: [^ ]+$)"
  tag = "^\\[(VERDICT: (NOT )?PASS|ESCALATE: PLANNER|QUESTION|REBUT: [^] \t,<`*[]+|"
  tag = tag "ADJUDICATION: (SUSTAINED|OVERRULED)|ARBITRATION: (CREATOR|REVIEWER))]$"
}

{
  line = $0
  if (NR == 1 && index(line, "\357\273\277") == 1) line = substr(line, 4)
  sub(/\r$/, "", line)
  if (line ~ /[\r\f\v]/) doubt("it has stray control characters")
  if (!match(line, /[^ \t]/)) { quoted = 0; after_blank = 1; next }
  margin = substr(line, 1, RSTART - 1)
  match(line, /[^ \t](.*[^ \t])?/)
  body = substr(line, RSTART, RLENGTH)
  indented = (margin ~ /\t|    /)
  follow_indented_code()
  if (fence != "") in_fence()
  else if (!opens_fence()) note(classify())
  else if (indented) note("text") # It may be indented code instead.
}

function note(what) {
  last = what
  if (has_blocking_finding()) blocking = 1
  if (what != "text") seen[what] = 1
}

function verdict() {
  if (doubted) return doubted
  if (last == "") return "the report is empty"
  if ("near VERDICT" in seen) return "a verdict is decorated, quoted or has an unknown value"
  if (("[VERDICT: PASS]" in seen) && ("[VERDICT: NOT PASS]" in seen)) return "it has two verdicts that disagree"
  if (last == "[VERDICT: PASS]" && blocking) return "it says PASS but has a blocking finding"
  if (last ~ /^\[VERDICT: /) return substr(last, 11, length(last) - 11)
  if (("[VERDICT: PASS]" in seen) || ("[VERDICT: NOT PASS]" in seen)) return "the verdict is not the last line"
  return "the verdict is missing: no line outside code fences and quotes is [VERDICT: PASS] or [VERDICT: NOT PASS]"
}

END {
  if (fence != "") doubt("a code fence is left open")
  if (doubted || ("[ADJUDICATION: OVERRULED]" in seen) || ("near ADJUDICATION" in seen))
    delete seen["[ADJUDICATION: SUSTAINED]"]
  objects = (blocking || ("[VERDICT: NOT PASS]" in seen) || ("near VERDICT" in seen))
  if (objects && ("[ADJUDICATION: SUSTAINED]" in seen)) print "sustains itself"
  if (objects) delete seen["[ADJUDICATION: SUSTAINED]"]
  if (blocking) print "blocking"
  if (doubted || ("[ARBITRATION: REVIEWER]" in seen) || ("near ARBITRATION" in seen))
    delete seen["[ARBITRATION: CREATOR]"]
  for (what in seen) if (what !~ /^\[VERDICT/) print what
  print "verdict " verdict()
}
