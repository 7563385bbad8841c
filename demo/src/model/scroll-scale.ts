/** Well under the tallest element that any browser lays out. */
const MAX_SCROLL = 8_000_000
/** At each end this much scrolls one to one, so that a wheel or a finger always has room to move. */
const RUNWAY = 50_000
/** A move larger than this comes from dragging the scrollbar. */
const JUMP = 4_000

/** Maps a scroll distance of any size onto one that a browser can hold. */
export class ScrollScale {
  /** How far the content would scroll, in pixels. */
  readonly full: number
  /** How far the element does. */
  readonly actual: number

  constructor(full: number) {
    this.full = Math.max(0, full)
    this.actual = Math.min(this.full, MAX_SCROLL)
  }

  clamp(top: number): number {
    return Math.max(0, Math.min(this.full, top))
  }

  scrollTopFor(top: number): number {
    return rescale(top, this.full, this.actual)
  }

  /** Where the content is after the element scrolled: small moves keep their size, large ones keep their share. */
  follow(top: number, from: number, to: number): number {
    const atAnEnd = to <= 0 || to >= this.actual - 1
    const absolute = this.full === this.actual || atAnEnd || Math.abs(to - from) > JUMP
    return this.clamp(absolute ? rescale(to, this.actual, this.full) : top + to - from)
  }
}

function rescale(position: number, from: number, to: number): number {
  if (from === to || position <= RUNWAY) return position
  if (position >= from - RUNWAY) return to - (from - position)
  return RUNWAY + Math.round(((position - RUNWAY) / (from - 2 * RUNWAY)) * (to - 2 * RUNWAY))
}
