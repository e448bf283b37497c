# The shell loop's reading of a report. It prints each tag that counts, "near NAME" for a line that is nearly one,
# and last of all "verdict PASS", "verdict NOT PASS", or "verdict" and what is wrong with it.
#
# It follows only the plain part of Markdown. Where the rest could hide a fence, no tag that approves counts.

function doubt(cause) { if (!doubted) doubted = cause }

function in_fence(    closes) {
  closes = (index(body, fence) == 1 && body ~ /^(`+|~+)$/)
  if (closes && margin == fence_margin) fence = ""
  else if (closes && (margin ~ /\t/ || length(margin) < length(fence_margin) + 4)) doubt("a code fence is closed at another indentation")
  else if (substr(margin, 1, length(fence_margin)) != fence_margin) doubt("a line in a code fence is indented less than the fence")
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
  if (body ~ /^[-+*>0-9][-+*>0-9.) \t]*(```[^`]*$|````|~~~)/) doubt("a code fence starts on the line of a quote or list mark")
  if (body ~ /^[-+*>0-9.) \t]*<[A-Za-z!?\/]/) doubt("a line starts with HTML")
  if (body ~ /^[-+*0-9.) \t]*>/) quoted = 1
  if (indented || body ~ /^>/) return "text"
  if (!quoted && body ~ tag) return body
  letters = toupper(body)
  gsub(/[^A-Z[]/, "", letters)
  if (letters ~ /^(VERDICT(NOT)?PASS|ESCALATEPLANNER|ADJUDICATION(SUSTAINED|OVERRULED)|ARBITRATION(CREATOR|REVIEWER))\[*$/ ||
    toupper(body) ~ /^[^A-Z]*(\[[^A-Z]*(VERDICT|ESCALATE|QUESTION|REBUT|ADJUDICATION|ARBITRATION)[^A-Z]*(:|]([^(]|$)|$)|REBUT: [^ ]+$)/) {
    match(letters, /VERDICT|ESCALATE|QUESTION|REBUT|ADJUDICATION|ARBITRATION/)
    return "near " substr(letters, RSTART, RLENGTH)
  }
  return "text"
}

BEGIN {
  tag = "^\\[(VERDICT: (NOT )?PASS|ESCALATE: PLANNER|QUESTION|REBUT: [^] \t,<`*[]+|"
  tag = tag "ADJUDICATION: (SUSTAINED|OVERRULED)|ARBITRATION: (CREATOR|REVIEWER))]$"
}

{
  line = $0
  if (NR == 1 && index(line, "\357\273\277") == 1) line = substr(line, 4)
  sub(/\r$/, "", line)
  if (line ~ /[\r\f\v]/) doubt("it has stray control characters")
  if (!match(line, /[^ \t]/)) { quoted = 0; next }
  margin = substr(line, 1, RSTART - 1)
  match(line, /[^ \t](.*[^ \t])?/)
  body = substr(line, RSTART, RLENGTH)
  indented = (margin ~ /\t|    /)
  if (fence != "") in_fence()
  else if (!opens_fence()) note(classify())
  else if (indented) note("text") # it may be indented code instead
}

function note(what) {
  last = what
  if (what != "text") seen[what] = 1
}

function verdict() {
  if (doubted) return doubted
  if (last == "") return "the report is empty"
  if ("near VERDICT" in seen) return "a verdict is decorated, quoted or has an unknown value"
  if (("[VERDICT: PASS]" in seen) && ("[VERDICT: NOT PASS]" in seen)) return "it has two verdicts that disagree"
  if (last ~ /^\[VERDICT: /) return substr(last, 11, length(last) - 11)
  if (("[VERDICT: PASS]" in seen) || ("[VERDICT: NOT PASS]" in seen)) return "the verdict is not the last line"
  return "the verdict is missing: no line outside code fences and quotes is [VERDICT: PASS] or [VERDICT: NOT PASS]"
}

END {
  if (fence != "") doubt("a code fence is left open")
  if (doubted || ("[ADJUDICATION: OVERRULED]" in seen) || ("near ADJUDICATION" in seen)) delete seen["[ADJUDICATION: SUSTAINED]"]
  if (doubted || ("[ARBITRATION: REVIEWER]" in seen) || ("near ARBITRATION" in seen)) delete seen["[ARBITRATION: CREATOR]"]
  for (what in seen) if (what !~ /^\[VERDICT/) print what
  print "verdict " verdict()
}
