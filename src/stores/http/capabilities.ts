import { Lru } from '../../base/lru.ts'
import { MAX_HOSTS } from './limits.ts'

/** What a host has shown of itself. It only picks among ways to ask, so a wrong guess costs time and nothing else. */
export interface HostCapabilities {
  answered: boolean
  /** Undefined until it has answered a range. */
  showsContentRange?: boolean
  /** Undefined until it has served a suffix range, or failed to. */
  servesSuffix?: boolean
  /** A body has broken off, so even short ones are read as they come, to be resumed. */
  breaksBodies?: boolean
  /** HEAD requests refused, or left out for that reason, in a row. */
  headRefusals: number
  /** Whether a redirect's target serves only the Range that led to it. Undefined until one has been used twice. */
  signsRange?: boolean
}

/** Azure answers a suffix range with the whole blob. */
const AZURE = /^(az|abfss?|wasbs?):|\.(blob|dfs|web)\.core\.windows\.net$/
const HUGGING_FACE = /^hf:|^https:\/\/huggingface\.co$/

/** Gives the capabilities of a URL's host, which the caller updates as it learns. */
export function rememberHosts(): (url: string) => HostCapabilities {
  const hosts = new Lru<string, HostCapabilities>(MAX_HOSTS)
  return (url) => {
    const name = hostOf(url)
    const host = hosts.get(name) ?? {
      answered: false,
      servesSuffix: AZURE.test(name) ? false : undefined,
      headRefusals: 0,
      signsRange: HUGGING_FACE.test(name) || undefined,
    }
    hosts.set(name, host, 1)
    return host
  }
}

/** The origin of a web address, or the scheme and bucket of a store's. */
export function hostOf(url: string): string {
  return /^[^/]*\/\/[^/?#]*/.exec(url)?.[0] ?? url
}
