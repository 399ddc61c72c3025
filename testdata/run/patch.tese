#version 450
layout(quads, fractional_odd_spacing, cw) in;
layout(location = 0) in vec2 passed[];
layout(location = 1) patch in ivec2 tile;
layout(location = 0) out mat2 frame;
layout(binding = 0) uniform sampler2D heights;
void main() {
  vec2 at = mix(passed[0], passed[3], gl_TessCoord.xy) + vec2(tile);
  frame = mat2(at, at.yx);
  gl_Position = vec4(at, textureLod(heights, at, 0.0).r, 1.0);
}
