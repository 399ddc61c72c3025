#version 450
layout(lines_adjacency) in;
layout(triangle_strip, max_vertices = 4) out;
in Corner { layout(location = 2) vec3 normal; layout(location = 0) flat uint index; } corners[];
layout(location = 3) flat out uint index;
void main() {
  for (int i = 0; i < 4; i++) {
    index = corners[i].index;
    gl_Position = gl_in[i].gl_Position + vec4(corners[i].normal, 0.0);
    EmitVertex();
  }
}
