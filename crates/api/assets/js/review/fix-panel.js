// The brushes, and the rerun that carries the strokes to every view.

import { post } from "../api.js";
import { counted } from "../format.js";
import { go } from "../router.js";
import { button, iconButton, segmented } from "../ui/controls.js";
import { el } from "../ui/dom.js";

/** @type {{value: Tool, name: string, key: string}[]} */
export const TOOLS = [
  { value: "move", name: "Move", key: "M" },
  { value: "subject", name: "Subject", key: "S" },
  { value: "background", name: "Background", key: "B" },
];

export const BRUSH_SCREEN_PX = { least: 2, usual: 10, most: 60 };

/** Unsent strokes outlast a reload, or a look at another page. */
export const drafts = {
  /** @type {(jobId: string) => Stroke[]} */
  load: (jobId) => JSON.parse(sessionStorage.getItem(`strokes-${jobId}`) ?? "[]"),
  /** @type {(jobId: string, strokes: Stroke[]) => void} */
  save: (jobId, strokes) => sessionStorage.setItem(`strokes-${jobId}`, JSON.stringify(strokes)),
};

/**
 * @param {Job} job
 * @param {ReviewState} state
 * @param {ChangeReview} change
 */
export function fixPanel(job, state, change) {
  const tools = segmented("Tool", TOOLS, (tool) => change({ tool }));
  const size = el("input", {
    type: "range",
    min: BRUSH_SCREEN_PX.least,
    max: BRUSH_SCREEN_PX.most,
    oninput: () => change({ brushRadiusPx: size.valueAsNumber }),
  });
  const brushes = el(
    "div",
    { class: "stack" },
    tools.element,
    el("label", { class: "row" }, el("span", { class: "faint" }, "Brush"), size),
  );
  const advice = el("p", { class: "faint" });
  const tally = el("span", { class: "summary" });
  const undo = () => change({ strokes: state.strokes.slice(0, -1) });
  const pending = el(
    "div",
    { class: "stack" },
    el(
      "div",
      { class: "row" },
      tally,
      iconButton("undo", "Undo the last stroke (Ctrl+Z)", undo),
      iconButton("bin", "Remove all strokes", () => change({ strokes: [] })),
    ),
    button("Rerun with the strokes", rerun, { kind: "primary" }),
  );

  async function rerun() {
    const { strokes } = state;
    const next = await post(`/v1/jobs/${job.id}/rerun`, { options: { strokes } });
    drafts.save(job.id, []);
    go(`/jobs/${next.id}`, { compare: true, frame: strokes.at(-1)?.frame || null });
  }

  return {
    element: el("section", { class: "stack" }, el("h2", {}, "Fix once"), advice, brushes, pending),
    undo,
    show() {
      tools.show(state.tool);
      size.valueAsNumber = state.brushRadiusPx;
      brushes.hidden = state.camera === null;
      advice.textContent =
        state.camera === null
          ? "Open a view and paint over what is wrong. A rerun carries it to views that show the same thing."
          : "Paint along the middle of what is wrong, end to end. There is no need to follow its edge.";
      pending.hidden = state.strokes.length === 0;
      const views = new Set(state.strokes.map(({ camera }) => camera)).size;
      tally.textContent = `${counted(state.strokes.length, "stroke")} on ${counted(views, "view")}`;
    },
  };
}
