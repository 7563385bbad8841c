// Gets a Chromium if there is none: Playwright's download or, where that is out of reach, Debian's package.
import { spawnSync } from 'node:child_process'
import { fileURLToPath } from 'node:url'
import { findChromium } from './chromium.js'

const DOWNLOAD_TIMEOUT = 300_000

function run(command, options) {
  console.error(`> ${command.join(' ')}`)
  return spawnSync(command[0], command.slice(1), { stdio: 'inherit', ...options }).status === 0
}

function fromPlaywright() {
  const cli = fileURLToPath(new URL('cli.js', import.meta.resolve('playwright-core')))
  if (!run([process.execPath, cli, 'install', '--no-shell', 'chromium'], { timeout: DOWNLOAD_TIMEOUT })) return false
  // On a bare Linux the download lacks its libraries, which Debian's package brings.
  return process.platform !== 'linux' || run([findChromium(), '--version'])
}

function fromDebian() {
  const apt = [...(process.getuid?.() === 0 ? [] : ['sudo']), 'env', 'DEBIAN_FRONTEND=noninteractive', 'apt-get', '-qq']
  run([...apt, 'update'])
  return run([...apt, 'install', '-y', '--no-install-recommends', 'chromium'])
}

if (!findChromium() && !fromPlaywright() && !fromDebian()) {
  console.error('Could not get a Chromium. Install Chromium or Chrome, or set CHROMIUM_PATH to one.')
  process.exit(1)
}
