// Lengths of time as people write them. This reads what lowtide/durations.py reads, and a test holds the two together.

const SECONDS = { d: 86400, h: 3600, m: 60, s: 1 };
const PART = /(\d{1,9}(?:\.\d+)?|\.\d+) ?(d(?:ays?)?|h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?) ?/g;
const WHOLE = new RegExp(`^(?:${PART.source})+$`);
const LONGEST_SECONDS = 36500 * SECONDS.d;

/** The minutes in `90s`, `30 min` or `1H30M`. Null for what is no duration. */
export function minutesIn(text) {
  const spelled = text.trim().toLowerCase();
  if (!WHOLE.test(spelled)) return null;
  const seconds = [...spelled.matchAll(PART)].reduce((sum, [, number, unit]) => sum + number * SECONDS[unit[0]], 0);
  return seconds > LONGEST_SECONDS ? null : seconds / 60;
}
