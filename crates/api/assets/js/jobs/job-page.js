// One job: its progress, then its failure or the review of its result.

import { follow, get, isFinished, post, remove } from "../api.js";
import { capitalised, captureName } from "../format.js";

import { review } from "../review/review.js";
import { go, link, reload, setTitle } from "../router.js";
import { button, iconButton, linkButton } from "../ui/controls.js";
import { confirmFirst, openDialog } from "../ui/dialog.js";
import { el, fill, prose } from "../ui/dom.js";
import { pageHeader } from "../ui/layout.js";
import { errorNotice, notice } from "../ui/notices.js";
import { jobFacts } from "./job-facts.js";
import { activity, progressBar, shareDone, stateBadge, timeLeft } from "./progress.js";

/**
 * A heading for each of the engine's codes, and what to do once the cause is mended.
 * @type {Record<string, [string, string]>}
 */
const FAILURES = {
  invalid_options: ["An option does not fit this capture", "Rerun it with other options."],
  invalid_capture: ["The capture could not be read", "Mend the files, then retry."],
  limit_exceeded: ["The capture is past a limit", "Reduce or split it, then retry."],
  no_common_volume: ["The cameras share no volume", "Mend the calibration and retry."],
  no_subject: ["No subject was found", "Rerun it with a volume or another method."],
  model_unavailable: ["The model is not available", "Retry, or rerun it with the method `em`."],
};
const OTHER_FAILURE = ["The job could not finish", "Retry once the cause is mended."];

/** @type {Page} */
export async function jobPage(context) {
  const { id, signal, caller } = context;
  /** @type {[Job, List<Job>]} */
  const [job, reruns] = await Promise.all([
    get(`/v1/jobs/${id}`, {}, signal),
    // A bad id is for the first request to report.
    get("/v1/jobs", { parent_id: id, limit: 1 }, signal).catch(() => ({ items: [] })),
  ]);
  const rerunLinks = reruns.items.map((rerun) =>
    el("a", { class: "tag", href: link(`/jobs/${rerun.id}`) }, "Has a newer rerun"),
  );
  setTitle(captureName(job.capture));
  const badge = el("span", {}, stateBadge(job.state));
  const header = pageHeader({
    trail: [
      el("a", { href: link("/jobs") }, "Jobs"),
      job.batch_id && el("a", { href: link(`/batches/${job.batch_id}`) }, "Batch"),
    ],
    title: captureName(job.capture),
    beside: [badge, rerunLinks],
    actions: actions(job, caller),
  });
  if (job.state === "succeeded" && job.kind === "segment") return review(context, job, header);

  const status = el("section", { class: "card stack", "aria-label": "Progress" });
  /** @param {Job} latest */
  function show(latest) {
    fill(badge, stateBadge(latest.state));
    fill(status, isFinished(latest) ? ending(latest) : progress(latest));
  }
  show(job);
  if (!isFinished(job)) {
    follow(job, signal, show).then(reload, (error) => fill(status, errorNotice(error)));
  }
  const details = el("section", { class: "card", "aria-label": "Details" }, jobFacts(job));
  return el("div", { class: "page narrow" }, header, status, details);
}

/** @param {Job} job */
const progress = (job) => [
  el(
    "div",
    { class: "row spread" },
    el("strong", {}, activity(job)),
    el("span", { class: "faint" }, timeLeft(job.started_at, shareDone(job))),
  ),
  progressBar(shareDone(job)),
  el("p", { class: "faint" }, "The review opens here when the masks are ready."),
];

/** @param {Job} job */
function ending({ state, error, options, parent_id }) {
  if (state === "cancelled")
    return notice("info", "Retry to queue it again.", "The job was cancelled");
  if (!error) return notice("info", "This job has no masks to review.");
  const [title, nextStep] = FAILURES[error.code] ?? OTHER_FAILURE;
  const repaint = options.strokes?.length && parent_id ? link(`/jobs/${parent_id}`) : null;
  return [
    notice("bad", capitalised(error.message), title),
    el(
      "div",
      { class: "row spread" },
      el("p", { class: "faint" }, prose(nextStep)),
      repaint && linkButton("Paint the earlier result again", repaint),
    ),
  ];
}

/** @type {(job: Job, caller: Caller) => Child} */
function actions(job, caller) {
  const path = `/v1/jobs/${job.id}`;
  const download =
    job.state === "succeeded" && linkButton("Download", `${path}/archive`, { icon: "download" });
  if (caller.read_only) return download;
  if (!isFinished(job)) return button("Cancel", () => post(`${path}/cancel`));
  return [
    job.state !== "succeeded" &&
      button("Retry", () => post(`${path}/retry`).then(reload), { icon: "retry" }),
    button("Rerun with other options", () => askForOptions(job)),
    download,
    iconButton("bin", "Delete the job", () =>
      confirmFirst(
        "Delete this job?",
        "Its masks and exports are deleted. The capture is not touched.",
        "Delete",
        () => remove(path).then(() => go("/jobs")),
      ),
    ),
  ];
}

/** @param {Job} job */
async function askForOptions(job) {
  const { optionsForm } = await import("../options/form.js");
  const form = await optionsForm(job.options);
  async function rerun() {
    const options = form.changes();
    if (!options) return;
    const next = await post(`/v1/jobs/${job.id}/rerun`, { options });
    go(`/jobs/${next.id}`, { compare: true });
  }
  openDialog(
    "Rerun with other options",
    [
      el("p", { class: "faint" }, "This makes a new job, and leaves this one as it is."),
      form.element,
    ],
    button("Rerun", rerun, { kind: "primary" }),
  );
}
