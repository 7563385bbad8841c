import type { TextOptions } from '../format.ts'

export interface LogOptions extends TextOptions {
  /** 'common', 'combined' or a LogFormat string such as '%h %t "%r" %>s %D'. Default: whichever of the two fits. */
  format?: string
}
