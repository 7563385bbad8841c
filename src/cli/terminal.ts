import { once } from 'node:events'
import { formatBytes } from '../base/format-bytes.ts'
import type { Progress } from '../engine/reports.ts'

/** Milliseconds between reports of progress. A log keeps every line, so it gets fewer. */
const PROGRESS_INTERVAL = { terminal: 500, log: 3000 }
const CLEAR_LINE = '\r\x1b[K'
const NAMED_ESCAPES: Record<string, string> = { '\n': '\\n', '\r': '\\r', '\t': '\\t' }

/** Control characters in a file's text could move the cursor or recolour the terminal, and others reverse a line. */
export function escaped(text: string, kept = ''): string {
  return text.replace(/[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu, (character) =>
    kept.includes(character)
      ? character
      : (NAMED_ESCAPES[character] ?? `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`),
  )
}

export function formatCount(count: number): string {
  return count.toLocaleString('en')
}

/** Standard output for rows, and standard error for progress and messages. */
export class Terminal {
  readonly #timer: ReturnType<typeof setInterval>
  #progress: Progress | undefined
  #showsProgress = false

  constructor() {
    const interval = process.stderr.isTTY ? PROGRESS_INTERVAL.terminal : PROGRESS_INTERVAL.log
    this.#timer = setInterval(() => this.#showProgress(), interval)
  }

  readonly onProgress = (progress: Progress): void => {
    this.#progress = progress
  }

  async print(output: string | Uint8Array, signal: AbortSignal): Promise<void> {
    this.#clearProgress()
    if (!process.stdout.write(output)) await once(process.stdout, 'drain', { signal })
  }

  tell(message: string): void {
    this.#clearProgress()
    process.stderr.write(`${escaped(message)}\n`)
  }

  close(): void {
    clearInterval(this.#timer)
    this.#clearProgress()
  }

  #showProgress(): void {
    if (!this.#progress) return
    const { rows, bytesFetched, bytesPlanned } = this.#progress
    const line = `${rows > 0 ? `${formatCount(rows)} rows, ` : ''}${formatBytes(bytesFetched)} of ${formatBytes(bytesPlanned)} planned so far`
    this.#progress = undefined
    this.#showsProgress = process.stderr.isTTY
    process.stderr.write(process.stderr.isTTY ? CLEAR_LINE + line : `${line}\n`)
  }

  #clearProgress(): void {
    if (this.#showsProgress) process.stderr.write(CLEAR_LINE)
    this.#showsProgress = false
  }
}
