export { boxBinder } from '../filter/bbox.ts'
