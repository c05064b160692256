// Drawing why one type is predicted.
import { html, number, svg } from "./dom.js";

const WIDTH = 660, ROW = 46, MIDDLE = WIDTH / 2, REACH = 165;
const cut = (text, most) => ([...text].length > most ? `${[...text].slice(0, most - 1).join("")}…` : text);

function drawn(neighbour, side, y, centre) {
  const x = MIDDLE + side * REACH, anchor = side < 0 ? "end" : "start", bend = MIDDLE + side * 45;
  const kind = neighbour.is_literal ? "literal" : neighbour.is_like ? "like" : "other";
  const arrow = neighbour.backward === side < 0 ? "→" : "←";
  const text = (across, down, style, words, towards = anchor) =>
    svg("text", { x: x + side * across, y: y + down, class: style, "text-anchor": towards }, words);
  return svg("g", {},
    svg("title", {}, `${neighbour.property}: ${neighbour.name}`),
    svg("path", { d: `M${MIDDLE} ${centre} C${bend} ${centre} ${MIDDLE + side * 15} ${y} ${bend + side * 10} ${y} H${x}` }),
    svg("circle", { cx: x, cy: y, r: neighbour.is_literal ? 3 : 7, class: kind }),
    text(-12, -5, "faint", `${cut(neighbour.property, 15)} ${arrow}`, side < 0 ? "start" : "end"),
    text(12, neighbour.classes.length ? -1 : 4, "", cut(neighbour.name, 23)),
    text(12, 13, "faint", cut(neighbour.classes.join(", "), 26)));
}

function neighbourhood({ neighbours, links }, className) {
  const sides = [1, -1].map((side, first) => [side, neighbours.filter((_, place) => place % 2 === first)]);
  const height = Math.max(sides[0][1].length, 1) * ROW, centre = height / 2;
  const spokes = sides.flatMap(([side, some]) =>
    some.map((neighbour, place) => drawn(neighbour, side, centre + (place - (some.length - 1) / 2) * ROW, centre)));
  const picture = svg("svg", { viewBox: `0 0 ${WIDTH} ${height}`, role: "img", "aria-label": "Its neighbours" },
    ...spokes, svg("circle", { cx: MIDDLE, cy: centre, r: 11, class: "self" }));
  const caption = `${neighbours.length} of its ${number(links)} links. Green: known to be ${className}.`;
  return html("figure", {}, picture, html("figcaption", {}, caption));
}

const shortened = (text) => text.replace(/<https?:[^ <>]*[/#]([^ <>/#]+)>/g, "$1");

function section(title, clues, strongest) {
  if (!clues.length) return [];
  const item = (clue) => {
    const bar = html("i", { class: clue.effect > 0 ? "for" : "against" });
    bar.style.width = `${Math.max(4, (100 * Math.abs(clue.effect)) / strongest)}%`;
    return html("li", { title: `${clue.text}: ${clue.effect} in log-odds` }, html("span", { class: "bar" }, bar), html("span", {}, shortened(clue.text)));
  };
  return [html("h3", {}, title), html("ul", { class: "clues" }, ...clues.map(item))];
}

export function evidence(row, className, found) {
  const strongest = (clues) => Math.max(...clues.map((clue) => Math.abs(clue.effect)));
  return [
    html("h2", {}, `${row.name} is a ${className}?`),
    html("p", { class: "summary" }, found.summary),
    neighbourhood(found, className),
    ...section("For", found.clues.filter((clue) => clue.effect > 0), strongest(found.clues)),
    ...section("Against", found.clues.filter((clue) => clue.effect < 0).reverse(), strongest(found.clues)),
    ...section("Typed individuals that weighed most", found.examples, strongest(found.examples)),
  ];
}
