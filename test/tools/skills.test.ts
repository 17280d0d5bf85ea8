import { symlinkSync } from 'node:fs';
import { resolve } from 'node:path';
import { expect, test } from 'vitest';
import { skills } from '../../tools/skills.ts';
import { callTool, useFiles } from './knowledge.ts';

const FILES = {
  'skills/tea/SKILL.md':
    '\ufeff---\r\nname: tea\r\ndescription: >\r\n  Makes\r\n  tea.\r\nlicense: MIT\r\n---\r\nBoil the water.',
  'skills/tea/references/green.md': '80 degrees.',
  'skills/README.md': 'Not a skill.',
  'private.txt': 'secret',
};

test('a skill is listed by name and description, and loaded on demand with its files', async () => {
  useFiles(FILES);
  const offered = skills('skills');
  expect(offered.tools.load_skill.description).toMatch(/\n- tea: Makes tea\.$/);
  expect((await callTool(offered, 'load_skill', { name: 'tea' })).text).toMatch(
    /^Boil the water.*references\/green.md$/s,
  );
  const read = await callTool(offered, 'read_skill_file', { name: 'tea', path: './references/green.md' });
  expect(read.text).toBe('80 degrees.');
  expect((await callTool(offered, 'load_skill', { name: 'coffee' })).text).toContain('Choose from: tea');
  expect(skills('skills/tea').skills).toEqual(offered.skills);
});

test('the name of SKILL.md may be in any case', () => {
  useFiles({ 'skills/tea/Skill.MD': FILES['skills/tea/SKILL.md'] });
  expect(skills('skills').skills).toMatchObject([{ name: 'tea' }]);
});

test('no path or link leads out of a skill', async () => {
  useFiles({ ...FILES, 'elsewhere/SKILL.md': '---\nname: linked\ndescription: d\n---' });
  symlinkSync('../../private.txt', 'skills/tea/link');
  symlinkSync('../..', 'skills/tea/up');
  for (const path of ['../../private.txt', resolve('private.txt'), 'link', 'up/private.txt', '../README.md']) {
    expect((await callTool(skills('skills'), 'read_skill_file', { name: 'tea', path })).text).toContain('no such file');
  }
  symlinkSync('../elsewhere', 'skills/linked');
  expect(() => skills('skills')).toThrow('skills/linked/SKILL.md: a link leads out');
});

test.each([
  ['# Tea', 'must begin with a name'],
  ['---\n---', 'needs the lines'],
  ['---\nname: tea\n---', 'needs a description'],
  ['---\nname: tea\ndescription:\u00a0d\n---', '\nLine 3 has a no-break'],
  ['---\nname: Tea\ndescription: d\n---', 'lowercase'],
  ['---\nname: coffee\ndescription: d\n---', 'that of its folder'],
  ['---\nname: tea\ndescription: Use when: thirsty\n---', 'not valid YAML.*line 3'],
])('the broken skill %j is refused with its file and the cause', (source, cause) => {
  useFiles({ 'skills/tea/SKILL.md': source });
  expect(() => skills('skills')).toThrow(new RegExp(`^skills/tea/SKILL.md: .*${cause}`));
});
