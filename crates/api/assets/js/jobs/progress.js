// How far a job or a batch has come, and how long it has left.

import { counted, number, sentenceCase } from "../format.js";
import { el } from "../ui/dom.js";
import { icon } from "../ui/icons.js";

/**
 * What each stage is doing, and the part of a typical run that it spans. A still and a take share
 * only the first and last stages. Rough figures do: they place a bar and seed an estimate.
 * @type {Record<string, [string, number, number]>}
 */
const STAGES = {
  download: ["Fetching the model", 0, 0],
  read: ["Reading images", 0, 0.08],
  locate: ["Locating the subject", 0.08, 0.14],
  em: ["Learning its colours", 0.14, 0.25],
  outline: ["Outlining key views", 0.25, 0.55],
  consensus: ["Making the views agree", 0.55, 0.8],
  finish: ["Cutting at full resolution", 0.8, 0.97],
  plan: ["Planning the take", 0.08, 0.15],
  frames: ["Segmenting frames", 0.15, 0.97],
  export: ["Writing the result", 0.97, 1],
};

/** An estimate from less work or less time than this jumps about. */
const LEAST_SHARE_FOR_ESTIMATE = 0.02;
const LEAST_SECONDS_FOR_ESTIMATE = 3;

/** @type {JobState[]} */
export const STATES = ["queued", "running", "succeeded", "failed", "cancelled"];

/** @param {JobState} state */
export const stateBadge = (state) =>
  el("span", { class: "state", "data-state": state }, icon(state), sentenceCase(state));

/** @param {Job} job */
export function shareDone({ progress }) {
  if (!progress) return 0;
  const [, start, end] = STAGES[progress.stage] ?? ["", 0, 0];
  return start + ((end - start) * progress.done) / Math.max(progress.total, 1);
}

/** @param {Job} job */
export function activity({ state, progress, error }) {
  if (state === "queued")
    return error ? `Will try again: ${error.message}` : "Waiting for a worker";
  if (!progress) return "Moving files, or next in line";
  const { stage, done, total } = progress;
  const doing = STAGES[stage]?.[0] ?? sentenceCase(stage);
  if (stage === "download") return `${doing}, ${Math.floor((100 * done) / Math.max(total, 1))}%`;
  return total > 1 ? `${doing}, ${number(done)} of ${number(total)}` : doing;
}

/**
 * @param {string | null} startedAt
 * @param {number} share of the work that is done
 */
export function timeLeft(startedAt, share) {
  const elapsed = startedAt ? (Date.now() - Date.parse(startedAt)) / 1000 : 0;
  if (share < LEAST_SHARE_FOR_ESTIMATE || elapsed < LEAST_SECONDS_FOR_ESTIMATE) return "";
  const seconds = (elapsed * (1 - share)) / share;
  if (seconds < 55) return `about ${Math.max(Math.round(seconds / 5) * 5, 5)} s left`;
  if (seconds < 90 * 60) return `about ${Math.round(seconds / 60)} min left`;
  return `about ${(seconds / 3600).toFixed(1)} h left`;
}

/** @param {number} share */
export const progressBar = (share) =>
  el(
    "div",
    { class: "bar", role: "progressbar", "aria-valuenow": Math.round(share * 100) },
    el("span", { "data-state": "running", "--share": share }),
  );

/** @param {Batch} batch */
export const jobsLeft = ({ totals }) => totals.queued + totals.running;

/** @param {Batch} batch */
export function batchBar({ totals }) {
  /** @type {JobState[]} */
  const order = ["succeeded", "failed", "cancelled", "running"];
  return el(
    "div",
    { class: "bar", "aria-hidden": "true" },
    order.map((state) =>
      el("span", { "data-state": state, "--share": totals[state] / totals.jobs }),
    ),
  );
}

/** @param {Batch} batch */
export function batchActivity(batch) {
  const { jobs, failed, cancelled } = batch.totals;
  const done = jobs - jobsLeft(batch);
  return [
    done < jobs ? `${number(done)} of ${number(jobs)} done` : counted(jobs, "job"),
    failed && `${number(failed)} failed`,
    cancelled && `${number(cancelled)} cancelled`,
    done < jobs && timeLeft(batch.created_at, done / jobs),
  ]
    .filter(Boolean)
    .join(" · ");
}

/** @param {Batch} batch */
export function batchBadge(batch) {
  const { jobs, queued, failed, cancelled } = batch.totals;
  if (jobsLeft(batch)) return stateBadge(queued === jobs ? "queued" : "running");
  if (failed === 0) return stateBadge(cancelled ? "cancelled" : "succeeded");
  if (failed === jobs) return stateBadge("failed");
  return el("span", { class: "state", "data-tone": "warning" }, icon("warning"), "Some failed");
}

/** @param {Batch} batch */
export const batchName = (batch) => batch.name ?? `Batch of ${counted(batch.totals.jobs, "job")}`;
