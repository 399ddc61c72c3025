#version 450
layout(vertices = 4) out;
layout(location = 0) in vec2 coordinate[];
layout(location = 0) out vec2 passed[];
layout(location = 1) patch out ivec2 tile;
layout(push_constant) uniform Detail { float level; };
void main() {
  passed[gl_InvocationID] = coordinate[gl_InvocationID];
  tile = ivec2(coordinate[0]);
  gl_TessLevelOuter[gl_InvocationID] = level;
}
