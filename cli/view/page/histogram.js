/* The histogram of a function's call lengths. Both axes are logarithmic, so a rare call shows. */
/* global bucketRange, state, element, rove, formatCount, formatTime */
/* exported histogramOf */
"use strict";

const MOST_BARS = 32;

/**
 * @param {Map<number, number>} durations counts by bucket
 * @param {?function({least: number, most: number})} choose is given the lengths of a chosen bar
 * @returns {HTMLElement[]}
 */
function histogramOf(durations, choose) {
  const buckets = Array.from(durations.keys());
  const [first, last] = [Math.min(...buckets), Math.max(...buckets)];
  const width = Math.ceil((last - first + 1) / MOST_BARS);
  const counts = new Array(Math.floor((last - first) / width) + 1).fill(0);
  for (const [bucket, count] of durations) counts[Math.floor((bucket - first) / width)] += count;
  const bars = counts.map((count, at) => {
    const { least } = bucketRange(first + at * width);
    const { most } = bucketRange(first + (at + 1) * width - 1);
    const title = `${formatCount(count)} call${count === 1 ? "" : "s"} of ${formatTime(least)} to ${formatTime(most)}`;
    const bar = element("button", {
      title,
      ariaLabel: title,
      disabled: !count,
      onclick: () => choose?.({ least, most }),
    });
    bar.style.setProperty(
      "--height",
      `${count && 10 + (90 * Math.log(count)) / Math.log(Math.max(2, ...counts))}%`,
    );
    bar.setAttribute("aria-pressed", state.lengths?.least === least && state.lengths.most === most);
    return bar;
  });
  const histogram = element("div", { id: "histogram" }, ...bars);
  const end = (ns) => element("span", {}, formatTime(ns));
  rove(histogram, "button:enabled", "ArrowLeft", "ArrowRight");
  return [
    histogram,
    element(
      "div",
      { className: "axis" },
      end(bucketRange(first).least),
      end(bucketRange(last).most),
    ),
  ];
}
