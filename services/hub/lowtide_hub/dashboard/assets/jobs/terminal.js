// A program's output as a terminal would show it. Colours become classes, and every other control code is dropped.

import { h } from "../dom.js";

const COLOUR = /\x1b\[([\d;:]*)m/;
/** Cursor moves and the like, titles and links, short escapes, and control characters other than tab, CR and LF. */
const CODE = /\x1b\[[0-?]*[ -/]*[@-~]?|\x1b\][^\x07\x1b\n]*|\x1b[ -/]*[0-~]?|[\0-\x08\x0b\x0c\x0e-\x1f\x7f]/g;
/** Earlier pieces are drawn plain, so that no output can stall the page. */
const MOST_PIECES = 2000;

const withoutCodes = (text) => text.replace(CODE, "");

/** `{text, classes}` for each stretch of one colour. */
export function piecesOf(output) {
  const parts = output.split("\n").map(lastDrawn).join("\n").split(COLOUR);
  let style = {};
  const pieces = parts.flatMap((part, index) => {
    if (index % 2 === 0) return { text: withoutCodes(part), classes: [style.colour, style.weight].filter(Boolean) };
    style = restyled(style, part);
    return [];
  }).filter(({ text }) => text);
  const plain = pieces.slice(0, -MOST_PIECES).map(({ text }) => text).join("");
  return [{ text: plain, classes: [] }, ...pieces.slice(-MOST_PIECES)];
}

export const drawPieces = (pieces) =>
  pieces.map(({ text, classes }) => (classes.length ? h(`span.${classes.join(".")}`, text) : text));

/** A progress bar draws over itself after each CR. Of the earlier draws only the codes stay, since they still apply. */
function lastDrawn(line) {
  if (!line.includes("\r")) return line;
  const draws = line.split("\r");
  const last = draws.findLastIndex(withoutCodes);
  return draws.map((draw, index) => (index === last ? draw : (draw.match(CODE) ?? []).join(""))).join("");
}

/** It knows bold and the 16 named colours. Text in any other colour is drawn plain, and backgrounds are not drawn. */
function restyled({ colour, weight }, parameters) {
  const codes = parameters.split(";").map((each) => parseInt(each || "0"));
  for (let at = 0; at < codes.length; at++) {
    const code = codes[at];
    if (code === 0 || code === 38 || code === 39) colour = null;
    if (code === 0 || code === 22) weight = null;
    if (code === 1) weight = "bold";
    if ((code >= 30 && code <= 37) || (code >= 90 && code <= 97)) colour = `colour-${code % 10}`;
    if ([38, 48, 58].includes(code)) at += { 5: 2, 2: 4 }[codes[at + 1]] ?? 0;
  }
  return { colour, weight };
}
