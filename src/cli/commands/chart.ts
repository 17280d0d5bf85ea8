import { chart } from '../../../machines/chart.ts';
import { EXIT } from '../exit.ts';
import { toMermaid } from '../mermaid.ts';
import { printAnswer } from '../terminal.ts';

export default function printChart(): number {
  printAnswer(toMermaid(chart));
  return EXIT.done;
}
