// One batch: its totals and its jobs.

import { get, keepFresh, post, remove } from "../api.js";
import { counted, duration, moment, number, secondsBetween } from "../format.js";
import { go, link, setTitle } from "../router.js";
import { button, iconButton, linkButton } from "../ui/controls.js";
import { confirmFirst } from "../ui/dialog.js";
import { el, fill } from "../ui/dom.js";
import { labelTags, pageHeader } from "../ui/layout.js";
import { emptyState } from "../ui/notices.js";
import { jobList } from "./job-list.js";
import {
  batchActivity,
  batchBadge,
  batchBar,
  batchName,
  jobsLeft,
  STATES,
  stateBadge,
} from "./progress.js";

const REFRESH_MS = 1500;

/** @type {Page} */
export async function batchPage(context) {
  const { id, signal, caller } = context;
  const path = `/v1/batches/${id}`;
  const noJobs = emptyState("No jobs", "The jobs of this batch have been deleted.");
  /** @type {[Batch, Child]} */
  const [first, list] = await Promise.all([
    get(path, {}, signal),
    jobList(context, `/batches/${id}`, { batch_id: id }, noJobs),
  ]);
  const badge = el("span");
  const totals = el("section", { class: "card stack", "aria-label": "Totals" });
  const retry = button("Retry the failed", () => post(`${path}/retry`).then(show), {
    icon: "retry",
  });
  const cancel = button("Cancel", () =>
    confirmFirst(
      "Cancel this batch?",
      "Its queued and running jobs stop. Finished results are kept.",
      "Cancel the batch",
      () => post(`${path}/cancel`).then(show),
    ),
  );
  const download = linkButton("Download", `${path}/archive`, {
    icon: "download",
    title: "Every capture's result, or that of its newest rerun",
  });
  const discard = iconButton("bin", "Delete the batch", () =>
    confirmFirst(
      "Delete this batch?",
      `Its ${counted(first.totals.jobs, "job")} and their results are deleted. The captures are not touched.`,
      "Delete",
      () => remove(path).then(() => go("/batches")),
    ),
  );

  /** @param {Batch} batch */
  function show(batch) {
    retry.hidden = batch.totals.failed === 0;
    cancel.hidden = jobsLeft(batch) === 0;
    download.hidden = jobsLeft(batch) > 0 || batch.totals.succeeded === 0;
    const took = batch.finished_at && duration(secondsBetween(batch.created_at, batch.finished_at));
    fill(badge, batchBadge(batch));
    fill(
      totals,
      el(
        "div",
        { class: "figures" },
        STATES.map((state) =>
          el("div", {}, stateBadge(state), el("strong", {}, number(batch.totals[state]))),
        ),
      ),
      batchBar(batch),
      el(
        "div",
        { class: "row spread faint" },
        el("span", {}, batchActivity(batch)),
        el("span", {}, moment(batch.created_at), took && ` · took ${took}`),
      ),
    );
  }

  setTitle(batchName(first));
  show(first);
  keepFresh(REFRESH_MS, signal, () => get(path, {}, signal).then(show));
  const header = pageHeader({
    trail: el("a", { href: link("/batches") }, "Batches"),
    title: batchName(first),
    beside: [badge, labelTags(first.labels)],
    actions: [
      !caller.read_only && [retry, cancel],
      download,
      linkButton("Summary as CSV", `${path}/summary.csv`, { icon: "download" }),
      !caller.read_only && discard,
    ],
  });
  return el("div", { class: "page" }, header, totals, list);
}
