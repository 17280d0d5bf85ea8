const HAN = /\p{Script=Han}+/gu;
const IS_HAN = /^\p{Script=Han}/u;
const segmenter = new Intl.Segmenter('zh', { granularity: 'word' });

/** Words that make a sentence a question but say nothing of its subject. They would match every document. */
const FILLER = new Set(
  `a about an and any are as at be been but by can can't could did do does don't for from get had has have how i i'm if
  in is it it's its long many me much my no not of on or our please should so tell than that the their them then there
  these they this to us was we were what what's when where which who why will with would you your
  的 了 吗 嗎 呢 吧 啊 呀 是 在 有 和 与 或 我 你 您 他 她 它 们 这 那 个 要 能 会 想 请 问 把 被 给 对 就 都 也 还 不 没 上 里 多
  我的 你的 我们 你们 我想 我要 请问 什么 什麼 怎么 怎麼 怎样 怎么样 怎么办 如何 为什么 哪 哪里 哪些 哪个 多少 多久 几 谁
  可以 是否 能否 能不能 有没有 是不是 这个 那个 一个 一下 需要 应该 知道 告诉 关于 如果`.split(/\s+/),
);

function pairsOf(run: string): string[] {
  const characters = [...run];
  return characters.slice(1).map((character, at) => characters[at] + character);
}

/** Chinese has no spaces, and a dictionary may cut a word in two ways, so every character and pair is indexed. */
export function indexable(text: string): string {
  return text.normalize('NFKC').replace(HAN, (run) => ` ${[...run, ...pairsOf(run)].join(' ')} `);
}

/** An FTS5 query for any of the words that matter in a question. Each is quoted, so none is taken for an operator. */
export function matchOf(question: string): string {
  const text = question.normalize('NFKC').toLowerCase().replaceAll('’', "'");
  const parts = Array.from(segmenter.segment(text), ({ segment, isWordLike }) =>
    isWordLike && !FILLER.has(segment) ? segment : ' ',
  );
  const words = parts.filter((part) => part !== ' ');
  const pairs = (parts.join('').match(HAN) ?? []).flatMap(pairsOf);
  // A single character is part of many unrelated words, so it counts only where there is no longer word.
  const hasLonger = words.some((word) => IS_HAN.test(word) && word.length > 1);
  const whole = words.filter((word) => !IS_HAN.test(word) || !hasLonger).map((word) => word.replace(/'s$/, ''));
  return [...new Set([...whole, ...pairs])].map((term) => `"${term.replaceAll('"', '""')}"`).join(' OR ');
}
