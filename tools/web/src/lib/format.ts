// Numbers as people read them. What is absent becomes a dash.

type Maybe = number | undefined;

const NONE = "–";
const grouped = new Intl.NumberFormat("en-US", { maximumFractionDigits: 1 });

const small = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 2 });

/** A rate below 1 keeps two digits, so that a slow stream does not look still. */
export const count = (value: Maybe): string =>
  value === undefined ? NONE : (Math.abs(value) < 1 ? small : grouped).format(value);

export const counted = (value: number, noun: string, plural = `${noun}s`): string =>
  `${count(value)} ${value === 1 ? noun : plural}`;

const twoPlaces = new Intl.NumberFormat("en-US", {
  minimumFractionDigits: 2,
  maximumFractionDigits: 2,
});

/** Hours and money. */
export const decimal = (value: Maybe): string =>
  value === undefined ? NONE : twoPlaces.format(value);

export const change = (percent: Maybe): string =>
  percent === undefined ? NONE : `${percent < 0 ? "−" : "+"}${Math.abs(Math.round(percent))}%`;

export function bytes(value: Maybe): string {
  if (value === undefined) return NONE;
  const units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"];
  const power = Math.min(
    Math.floor(Math.log2(Math.max(Math.abs(value), 1)) / 10),
    units.length - 1,
  );
  return `${(value / 1024 ** power).toFixed(power === 0 ? 0 : 1)} ${units[power]}`;
}

export function duration(millis: Maybe): string {
  if (millis === undefined) return NONE;
  if (millis < 0) return `−${duration(-millis)}`;
  if (millis < 999.5) return `${Math.round(millis)} ms`;
  if (millis < 59_950) return `${(millis / 1000).toFixed(1)} s`;
  const seconds = Math.round(millis / 1000);
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
  const minutes = Math.round(seconds / 60);
  return `${count(Math.floor(minutes / 60))} h ${minutes % 60} min`;
}

export const percent = (part: number, whole: number): string =>
  whole > 0 ? `${Math.round((100 * part) / whole)}%` : NONE;

/** In the browser's time zone, as "2025-03-01 12:00:00". */
export function instant(millis: Maybe): string {
  return millis === undefined ? NONE : new Date(millis).toLocaleString("sv-SE");
}

/** The milliseconds of a date in one of Spark's routes, such as "2025-03-01T12:00:00.000GMT". */
export const sparkDate = (text: string | undefined): Maybe =>
  text === undefined ? undefined : Date.parse(text.replace("GMT", "Z"));

/** For columns in which most cells would be 0. */
export const unlessZero = (format: (value: Maybe) => string, value: Maybe): string =>
  format(value || undefined);

/** An error's line without its class's package, for where there is little room. */
export const briefError = (text: string): string => text.replace(/^([a-z]\w*\.)+(?=[A-Z])/, "");
