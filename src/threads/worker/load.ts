import { sum } from '../../base/sum.ts'
import { IDLE_MILLISECONDS } from './pool-worker.ts'

/** What a run has said is coming, and what has come. Most work is both. */
type Work = Record<'announced' | 'submitted', number>

/** The work of the runs that are under way. A run is known by its signal, which fires when it ends. */
export class Load {
  readonly #runs = new Map<AbortSignal, Work>()
  /** One listener for all, so that a signal never has it twice. */
  readonly #forget = ({ target }: Event): boolean => this.#runs.delete(target as AbortSignal)
  #pauseAt = 0

  get work(): number {
    return sum(this.#runs.values(), ({ announced, submitted }) => Math.max(announced, submitted))
  }

  add(signal: AbortSignal, kind: keyof Work, work: number): void {
    const now = performance.now()
    // A consumer may never come back.
    if (now > this.#pauseAt) this.#runs.clear()
    this.#pauseAt = now + IDLE_MILLISECONDS
    if (signal.aborted) return
    signal.addEventListener('abort', this.#forget)
    const known = this.#runs.get(signal) ?? { announced: 0, submitted: 0 }
    known[kind] += work
    this.#runs.set(signal, known)
  }
}
