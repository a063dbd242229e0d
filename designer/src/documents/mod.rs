use crate::routes::Routes;

pub fn serve(_routes: &mut Routes) {}
