import { constants } from 'node:os'
import { messageOf, ParquetFetchError } from '../base/errors.ts'
import { HELP, parseInvocation, UsageError } from './arguments.ts'
import { type Library, runCommand } from './commands.ts'
import { Terminal } from './terminal.ts'

const FAILED = 1
const MISUSED = 2
/** The library's messages name its options. */
const FLAG_NAMES = new Map([
  ['overwrite', '--overwrite'],
  ['compression', '--compression'],
  ['sortBy', '--sort'],
  ['partitionBy', '--partition'],
  ['bloomFilters', '--bloom'],
  ['pageBytes', '--page-bytes'],
  ['rowGroupRows', '--row-group-rows'],
])

/** Runs the command in `args`, and gives its exit code. */
export async function main(args: string[], library: Library): Promise<number> {
  const terminal = new Terminal()
  const controller = new AbortController()
  /** Set where the command was stopped from outside, which is no failure to report. */
  let stoppedWith: number | undefined
  function stop(code: number): void {
    stoppedWith ??= code
    controller.abort()
  }
  // Aborting lets a write drop what it has begun. A second signal finds no listener, and ends the process at once.
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const)
    process.once(name, () => stop(128 + constants.signals[name]))
  process.stdout.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code === 'EPIPE') return stop(0)
    terminal.tell(`parquet-fetch: the output could not be written: ${error.message}.`)
    stop(FAILED)
    process.exitCode = FAILED
  })

  try {
    const invocation = parseInvocation(args)
    if (invocation) await runCommand(invocation, library, terminal, controller.signal)
    else await terminal.print(HELP, controller.signal)
    return 0
  } catch (error) {
    if (stoppedWith !== undefined) return stoppedWith
    terminal.tell(`parquet-fetch: ${failureText(error)}`)
    return error instanceof UsageError ? MISUSED : FAILED
  } finally {
    terminal.close()
  }
}

function failureText(error: unknown): string {
  if (error instanceof UsageError) return `${error.message} See parquet-fetch --help.`
  if (!(error instanceof ParquetFetchError)) return messageOf(error)
  const message = error.message.replace(/`(\w+)(?:: true)?`/g, (option, name) => FLAG_NAMES.get(name) ?? option)
  const namesOption = /`(unionByName|ignoreCase|types|format|csv\.|log\.)/.test(message)
  return `${error.code}: ${message}${namesOption ? ' Read options go in --options, as JSON.' : ''}`
}
