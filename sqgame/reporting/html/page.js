// What the page's scripts share. Users' text enters the page through textContent alone.
"use strict";

const element = (id) => document.getElementById(id);
const pageData = JSON.parse(element("page-data").textContent);

const bytesOf = (base64) => Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));

// The inverse of `packed` in embedding.py.
function unpacked(base64) {
  const stream = new Blob([bytesOf(base64)]).stream();
  return new Response(stream.pipeThrough(new DecompressionStream("gzip"))).json();
}

function made(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

// Paper cannot be clicked, so the losses are unfolded for as long as it takes to print them.
addEventListener("beforeprint", () => {
  const folded = document.querySelectorAll(".defeats:not([open])");
  const unfold = (open) => folded.forEach((details) => (details.open = open));
  unfold(true);
  addEventListener("afterprint", () => unfold(false), { once: true });
});
