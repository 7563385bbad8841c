import { chromium } from 'playwright-core'
import { findProgram } from './programs.js'

const NAMES = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable', 'chrome', 'chrome.exe']
const USUAL_PLACES = [
  '/usr/bin/chromium',
  '/usr/bin/google-chrome',
  '/opt/google/chrome/chrome',
  '/snap/bin/chromium',
  '/Applications/Chromium.app/Contents/MacOS/Chromium',
  '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome',
  'C:\\Program Files\\Google\\Chrome\\Application\\chrome.exe',
  'C:\\Program Files (x86)\\Google\\Chrome\\Application\\chrome.exe',
]
// Chromium heeds only the last such list, so this one replaces Playwright's.
const UNWANTED_FEATURES = [
  // Each new window would spend over a second of CPU on an address bar that nobody sees.
  ['WebUIOmniboxPopup', 'WebUIOmniboxAimPopup', 'WebUIOmniboxFullPopup', 'PreloadTopChromeWebUI'],
  // These call other hosts.
  ['MediaRouter', 'DialMediaRouteProvider', 'OptimizationHints', 'Translate', 'AimEnabled', 'LensOverlay'],
  ['NetworkTimeServiceQuerying', 'PreconnectToSearch', 'HttpsFirstBalancedModeAutoEnable'],
  // These get in the way of a driver.
  ['HttpsUpgrades', 'PaintHolding', 'RenderDocument', 'DestroyProfileOnBrowserClose', 'GlobalMediaControls'],
].flat()
export const QUIET = [
  `--disable-features=${UNWANTED_FEATURES}`,
  '--disable-gpu',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
  '--no-first-run',
  '--disable-quic',
]

/** The path of a Chromium or Chrome, or undefined. */
export function findChromium() {
  return findProgram({ variable: 'CHROMIUM_PATH', names: NAMES, places: [...USUAL_PLACES, chromium.executablePath()] })
}

export function launchChromium(args = []) {
  const executablePath = findChromium()
  if (!executablePath)
    throw new Error('No Chromium found. Run `node test/support/get-chromium.js`, or set CHROMIUM_PATH.')
  return chromium.launch({ executablePath, args: [...QUIET, ...args] })
}
