// The rotatable view of an estimate. One plot serves every match, since a browser allows few
// WebGL contexts. Users' text goes into the page through textContent and never to plotly.
"use strict";

(() => {
  const element = (id) => document.getElementById(id);
  const { views, colours, alarm } = JSON.parse(element("view-data").textContent);
  const [plot, choice, truthBox] = ["view", "view-choice", "view-truth"].map(element);
  const [slider, playButton] = ["view-round", "view-play"].map(element);

  const ARRAY_TYPES = { float32: Float32Array, uint16: Uint16Array, uint32: Uint32Array };
  // A colour bar that reaches ε runs a little past it, to show the colour of what lies beyond.
  const OVERRUN = 1.08;
  const PLAY_MILLISECONDS = 5000;

  let shown;
  let playing = false;

  function unpack({ type, width, data }) {
    const bytes = Uint8Array.from(atob(data), (letter) => letter.charCodeAt(0));
    return Object.assign(new ARRAY_TYPES[type](bytes.buffer), { width });
  }

  const allRows = (table) => Array.from({ length: table.length / table.width }, (_, i) => i);
  const column = (table, j, rows) => rows.map((i) => table[i * table.width + j]);
  const row = (table, i) => Array.from(table.subarray(i * table.width, (i + 1) * table.width));

  // The coordinates of the listed vertices, in which null lifts the pen.
  function coordinates(vertices, indices) {
    const [x, y, z] = [0, 1, 2].map((j) =>
      indices.map((i) => (i === null ? null : vertices[3 * i + j])),
    );
    return { x, y, z };
  }

  function surface(vertices, simplices, rows) {
    const [i, j, k] = [0, 1, 2].map((corner) => column(simplices, corner, rows));
    return { type: "mesh3d", ...coordinates(vertices, allRows(vertices)), i, j, k };
  }

  function strokes(vertices, simplices, rows, mode) {
    const path = rows.flatMap((i) => [...row(simplices, i), null]);
    return { type: "scatter3d", mode, ...coordinates(vertices, path) };
  }

  function estimateTrace(rows) {
    const { vertices, simplices, errors } = shown;
    const values = rows.map((i) => errors[i]);
    if (simplices.width === 3) {
      return {
        ...surface(vertices, simplices, rows),
        intensity: values.map((value) => Math.min(value, OVERRUN)),
        intensitymode: "cell",
        coloraxis: "coloraxis",
        flatshading: true,
        // Triangles have no common orientation, so the light must not depend on one.
        lighting: { ambient: 0.76, diffuse: 0.36, specular: 0.05, facenormalsepsilon: 0 },
        hoverinfo: "skip",
      };
    }
    const along = values.flatMap((value) => Array(simplices.width + 1).fill(value));
    const colouring = { color: along, coloraxis: "coloraxis" };
    return {
      ...strokes(vertices, simplices, rows, simplices.width === 2 ? "lines+markers" : "markers"),
      line: { ...colouring, width: 9 },
      marker: { ...colouring, size: rows.length > 1000 ? 2 : 4, opacity: 1 },
      customdata: along,
      hovertemplate: "%{customdata:.3g} ε<extra></extra>",
    };
  }

  function truthTrace() {
    const { truth_vertices: vertices, truth_simplices: simplices } = shown;
    const rows = allRows(simplices);
    const trace =
      simplices.width === 3
        ? { ...surface(vertices, simplices, rows), color: "#9fb0c4", opacity: 0.25 }
        : { ...strokes(vertices, simplices, rows, "lines"), line: { color: "#9fb0c4", width: 3 } };
    return { ...trace, hoverinfo: "skip" };
  }

  function worstTrace() {
    return {
      type: "scatter3d",
      mode: "markers",
      ...coordinates(shown.worst, [0]),
      marker: { symbol: "diamond", size: 6, color: "#1d2733" },
      hovertemplate: "worst point<extra></extra>",
    };
  }

  function colourScale(top) {
    const end = top < 1 ? 1 : 1 / OVERRUN;
    const colorscale = colours.map((colour, i) => [(end * i) / (colours.length - 1), colour]);
    if (end < 1) colorscale.push([end + 1e-6, alarm], [1, alarm]);
    return { colorscale, cmin: 0, cmax: top / end };
  }

  function layout() {
    const { top, labels } = views[choice.selectedIndex];
    const extent = shown.vertices.reduce((most, x) => Math.max(most, Math.abs(x)), 1) * 1.05;
    const axis = { visible: false, range: [-extent, extent], showspikes: false };
    const isCurve = shown.truth_simplices.width === 2;
    const eye = isCurve ? { x: 0, y: -0.4, z: 1.4 } : { x: 0.25, y: -0.95, z: 0.95 };
    return {
      margin: { l: 0, r: 0, t: 0, b: 0 },
      showlegend: false,
      // The camera stays where the reader turned it until another match is chosen.
      uirevision: choice.selectedIndex + 1,
      scene: {
        xaxis: { ...axis },
        yaxis: { ...axis },
        zaxis: { ...axis },
        aspectmode: "cube",
        dragmode: "orbit",
        camera: { eye },
      },
      coloraxis: {
        ...colourScale(top),
        colorbar: {
          tickvals: [0, top / 2, top],
          ticktext: labels,
          thickness: 10,
          len: 0.5,
          outlinewidth: 0,
          xpad: 16,
        },
      },
    };
  }

  function draw() {
    const round = Number(slider.value);
    const finished = !shown.rounds || slider.value === slider.max;
    const rows = allRows(shown.simplices).filter((i) => finished || shown.rounds[i] <= round);
    const traces = [estimateTrace(rows)];
    if (truthBox.checked) traces.push(truthTrace());
    if (finished && shown.worst) traces.push(worstTrace());
    element("view-round-text").textContent = `round ${slider.value} of ${slider.max}`;
    const config = { displayModeBar: false, responsive: true, scrollZoom: false };
    return Plotly.react(plot, traces, layout(), config);
  }

  function choose() {
    const view = views[choice.selectedIndex];
    const arrays = Object.entries(view.arrays).map(([name, packed]) => [name, unpack(packed)]);
    shown = Object.fromEntries(arrays);
    stop();
    element("view-growth").hidden = !shown.rounds;
    if (shown.rounds) {
      slider.min = Math.min(...shown.rounds);
      slider.max = Math.max(...shown.rounds);
      slider.value = slider.max;
    }
    element("view-facts").textContent = `${view.facts}.`;
    element("view-command").textContent = view.command;
    draw();
  }

  function stop() {
    playing = false;
    playButton.textContent = "Play";
  }

  async function play() {
    const [first, last] = [Number(slider.min), Number(slider.max)];
    const from = slider.value === slider.max ? first : Number(slider.value);
    const start = performance.now();
    playing = true;
    playButton.textContent = "Pause";
    while (playing) {
      const share = (performance.now() - start) / PLAY_MILLISECONDS;
      slider.value = Math.floor(from + share * (last - first));
      if (slider.value === slider.max) stop();
      await draw();
      await new Promise(requestAnimationFrame);
    }
  }

  for (const view of views) choice.add(new Option(view.title));
  choice.addEventListener("change", choose);
  truthBox.addEventListener("change", draw);
  slider.addEventListener("input", () => {
    stop();
    draw();
  });
  playButton.addEventListener("click", () => (playing ? stop() : play()));
  choose();
})();
