import type { VNode } from "preact";

import { Chart, type ChartProps } from "../../components/chart";
import { outputRows, stateTotal, watermarkGap, type Report } from "./progress";

type Figures = Record<string, (report: Report) => number | undefined>;

interface Plan extends Pick<ChartProps, "title" | "unit" | "stacked"> {
  figures: Figures;
}

function durationParts(reports: Report[]): Figures {
  const names = [...new Set(reports.flatMap((report) => Object.keys(report.durationMs)))].sort();
  return Object.fromEntries(names.map((name) => [name, (report) => report.durationMs[name]]));
}

function plans(reports: Report[]): Plan[] {
  return [
    {
      title: "Rows per second",
      unit: "count",
      figures: {
        Arriving: (report) => report.inputRowsPerSecond,
        Processed: (report) => report.processedRowsPerSecond,
      },
    },
    {
      title: "Rows per batch",
      unit: "count",
      figures: { Input: (report) => report.numInputRows, Output: outputRows },
    },
    {
      title: "Batch duration",
      unit: "duration",
      figures: { Duration: (report) => report.batchDuration },
    },
    { title: "Parts of a batch", unit: "duration", stacked: true, figures: durationParts(reports) },
    {
      title: "State rows",
      unit: "count",
      figures: {
        Total: stateTotal("numRowsTotal"),
        Updated: stateTotal("numRowsUpdated"),
        Removed: stateTotal("numRowsRemoved"),
        "Dropped by watermark": stateTotal("numRowsDroppedByWatermark"),
      },
    },
    { title: "State memory", unit: "bytes", figures: { Used: stateTotal("memoryUsedBytes") } },
    {
      title: "Watermark gap",
      unit: "duration",
      figures: { "Behind the batch's start": watermarkGap },
    },
  ];
}

/** Figures that no report has are left out, and so are charts that have none. */
export function ReportCharts({ reports, zoom }: { reports: Report[]; zoom: string }): VNode {
  const times = reports.map((report) => report.timestamp);
  const pointName = (index: number): string => `Batch ${reports[index]?.batchId}`;
  return (
    <div class="columns">
      {plans(reports).map(({ figures, ...plan }) => {
        const series = Object.entries(figures)
          .map(([label, figure]) => ({ label, values: reports.map(figure) }))
          .filter(({ values }) => values.some((value) => value !== undefined));
        return (
          series.length > 0 && (
            <Chart key={plan.title} {...plan} {...{ times, series, zoom, pointName }} />
          )
        );
      })}
    </div>
  );
}
